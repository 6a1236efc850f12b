//! A job's settings in Flink's own forms. What a form cannot express is said in a comment at its top.

mod code;
mod conf;

mod exporter;
mod paste;
mod render;
mod sql;
mod sql_call_log;
mod sql_formats;
mod sql_kafka;
mod sql_sample;
mod sql_tables;
mod sql_text;

pub(crate) use paste::lines_to_paste;
pub(crate) use render::export;
