//! The user's own Flink and JDK, and the jars that are compiled against them.

mod home;
mod jar;

pub(crate) use home::{FlinkHome, cannot_run, jdk_tool};
pub(crate) use jar::{sql_jar, tap_jar};
