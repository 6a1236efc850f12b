//! Taking the secrets out of a script as it is read, so that nothing later can print or store one.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::tokens::pattern;

/// An option of a table, a catalog, a hint or a `SET`, also in a comment; a `SET` without quotes; a plan's option.
static OPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:'(?<name>[\w.\-]+)'\s*=\s*'(?<value>(?:[^']|'')*)')|",
        r"(?:\bSET\s+(?<bare_name>[a-z][\w.\-]*)\s*=\s*'?(?<bare_value>[^';\n]*))|",
        r#"(?:"(?<json_name>[\w.\-]+)"\s*:\s*"(?<json_value>(?:[^"\\]|\\.)*)")"#,
    ))
});
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)passw|pwd|passphrase|secret|token|jaas|credential|user.?info|auth.?params|authorization|header\.|headers$|",
        r"(api|access|account|service|private|keystore|sas|license).?key|connection.?string",
    ))
});
/// A URL with a user's password, or a text that sets one.
static SECRET_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)://[^/\s:@]*:[^\s@]+@|(password|pwd|secret|token|api_?key|accesskey|\bsig)\s*=\s*\\?["']*[^\\"'\s;&]|/[^/\s@]+@//"#,
    )
});
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{[\w.\-]+\}"));

fn is_secret(name: &str, value: &str) -> bool {
    // A plan's own texts, such as a filter on a column called token, are no options.
    let is_option =
        !["description", "value", "name", "serializableString", "outputType", "type", "dataType"].contains(&name);
    let literal = VARIABLE.replace_all(value, "");
    let is_all_given_elsewhere = literal.is_empty() || (name.contains("jaas") && literal != value);
    is_option && (SECRET_VALUE.is_match(&literal) || (SECRET_NAME.is_match(name) && !is_all_given_elsewhere))
}

/// The text with a `${VARIABLE}` for each secret, and the names of those options. Lines keep their numbers.
pub(super) fn without_secrets(text: &str) -> (String, Vec<String>) {
    let mut names: Vec<String> = Vec::new();
    let hidden = OPTION.replace_all(text, |found: &Captures| {
        let part = |part: &str| ["", "bare_", "json_"].iter().find_map(|form| found.name(&format!("{form}{part}")));
        let (whole, Some((name, value))) = (found.get_match(), part("name").zip(part("value"))) else {
            return found[0].to_owned();
        };
        if !is_secret(name.as_str(), value.as_str()) {
            return found[0].to_owned();
        }
        names.extend((!names.iter().any(|known| known == name.as_str())).then(|| name.as_str().into()));
        let variable = name.as_str().to_uppercase().replace(['.', '-'], "_");
        let lines = "\n".repeat(value.as_str().matches('\n').count());
        format!("{}${{{variable}}}{}{lines}", &text[whole.start()..value.start()], &text[value.end()..whole.end()])
    });
    (hidden.into_owned(), names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_by_its_name_or_its_form_and_the_rest_stays() {
        let secret = [
            "'password' = 'hunter2'",
            "-- 'properties.sasl.jaas.config'='Module required\n password=\"hunter2\";'",
            "'properties.sasl.jaas.config' = 'Module username=\"${U}\" password=\"hunter2\";'",
            "'url' = 'jdbc:mysql://db/shop?user=a&password=hunter2'",
            "'uri' = 'mongodb://ann:hunter2@db'",
            "'url' = 'jdbc:oracle:thin:ann/hunter2@//db'",
            "'password' = '${PW:-hunter2}'",
            "SET s3.secret-key=hunter2;",
            "\"avro-confluent.basic-auth.user-info\" : \"ann:hunter2\"",
        ];
        for text in secret {
            let (hidden, names) = without_secrets(text);
            assert!(!hidden.contains("hunter2") && names.len() == 1, "{hidden}");
            assert_eq!(hidden.matches('\n').count(), text.matches('\n').count());
        }
        let plain = "'password' = '${PW}', 'key.format' = 'json', 'url' = 'jdbc:mysql://db:3306/shop?password=${PW}'";
        assert_eq!(without_secrets(plain), (plain.into(), Vec::new()));
    }
}
