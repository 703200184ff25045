//! Finding a bucket's keys, region and server in the environment and in `~/.aws`.
//!
//! Only what is written there counts: no helper program is run, and no service is asked.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pan_model::api::{Failure, Secret, StoreAccess};

use crate::Result;
use crate::args::Bucket;

/// Flags go before variables, and variables before files. A profile that is named by flag brings its own keys.
pub fn access(
    location: String,
    flags: Bucket,
    home: &Path,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<StoreAccess> {
    let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
    let name =
        flags.profile.clone().or_else(|| variable("AWS_PROFILE")).unwrap_or("default".into());
    let file = |moved_by, usual| {
        variable(moved_by).map_or_else(|| home.join(".aws").join(usual), PathBuf::from)
    };
    let config_file = file("AWS_CONFIG_FILE", "config");
    let keys_file = file("AWS_SHARED_CREDENTIALS_FILE", "credentials");
    let config = read(&config_file)?;
    let mut profile = section(&config, &name);
    profile.extend(section(&config, &format!("profile {name}")));
    profile.extend(section(&read(&keys_file)?, &name));
    if profile.is_empty() && name != "default" {
        let (keys, config) = (keys_file.display(), config_file.display());
        let message = format!("Neither {keys} nor {config} has settings for the profile {name:?}.");
        let named_by = if flags.profile.is_some() { "--profile" } else { "AWS_PROFILE" };
        return Err(Failure::new(message).hint(format!("Check the name in {named_by}.")));
    }
    let services = profile.get("services").map(|it| section(&config, &format!("services {it}")));

    // A key and a secret from different places never belong together.
    let is_in_variables = flags.profile.is_none() && variable("AWS_ACCESS_KEY_ID").is_some();
    let key = |name: &str| match is_in_variables {
        true => variable(&name.to_uppercase()),
        false => profile.get(name).cloned(),
    };
    let first = |variables: &[&str]| variables.iter().find_map(|name| variable(name));
    let endpoints = [
        services.as_ref().and_then(|it| it.get("s3.endpoint_url")),
        profile.get("endpoint_url"),
        profile.get("s3.endpoint_url"),
    ];
    Ok(StoreAccess {
        location,
        endpoint: (flags.endpoint)
            .or_else(|| first(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]))
            .or_else(|| endpoints.into_iter().flatten().next().cloned()),
        region: (flags.region)
            .or_else(|| first(&["AWS_REGION", "AWS_DEFAULT_REGION"]))
            .or_else(|| profile.get("region").cloned()),
        key_id: key("aws_access_key_id"),
        secret: key("aws_secret_access_key").map(Secret),
        token: key("aws_session_token").map(Secret),
    })
}

/// A file's text, which is empty if there is no such file.
fn read(file: &Path) -> Result<String> {
    match std::fs::read_to_string(file) {
        Ok(text) => Ok(text),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Failure::new(format!("Cannot read {}: {error}.", file.display()))
            .hint("Mend it, or name another with AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE.")),
    }
}

/// A section's settings. One that is indented under `s3 =` is named `s3.NAME`.
fn section(text: &str, name: &str) -> HashMap<String, String> {
    let (mut settings, mut is_inside, mut group) = (HashMap::new(), false, String::new());
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some((heading, _)) = line.trim().strip_prefix('[').and_then(|it| it.split_once(']'))
        {
            is_inside = heading.split_whitespace().eq(name.split_whitespace());
            group.clear();
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_inside) {
            if !line.starts_with(char::is_whitespace) {
                group.clear();
            }
            match (key.trim().to_lowercase(), value.trim()) {
                (key, "") => group = key + ".",
                (key, value) => _ = settings.insert(format!("{group}{key}"), value.into()),
            }
        }
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_go_before_variables_and_variables_before_files() {
        let home = tempfile::tempdir().unwrap();
        let aws = home.path().join(".aws");
        std::fs::create_dir(&aws).unwrap();
        let config = "[default]\nregion=eu-west-1\n[profile nas]\nservices = own\n\
            [services own]\nsts =\n  endpoint_url = http://no\ns3 =\n  endpoint_url = http://nas\n";
        std::fs::write(aws.join("config"), config).unwrap();
        let keys = "[default]\naws_access_key_id = A\naws_secret_access_key = a=\naws_session_token = t\n\
            [nas]\n# aws_access_key_id = old\naws_access_key_id=N\r\naws_secret_access_key=n\n";
        std::fs::write(aws.join("credentials"), keys).unwrap();
        let found = |profile: Option<&str>, variables: &[(&str, &str)]| {
            let flags = Bucket { endpoint: None, region: None, profile: profile.map(Into::into) };
            let variable =
                |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
            let it = access("s3://b".into(), flags, home.path(), variable).unwrap();
            [it.key_id, it.secret.map(|it| it.0), it.token.map(|it| it.0), it.region, it.endpoint]
                .map(|value| value.unwrap_or("-".into()))
                .join(" ")
        };
        let own = [("AWS_ACCESS_KEY_ID", "E"), ("AWS_SECRET_ACCESS_KEY", "e")];
        assert_eq!(found(None, &[]), "A a= t eu-west-1 -");
        assert_eq!(found(None, &own), "E e - eu-west-1 -");
        assert_eq!(found(Some("nas"), &own), "N n - - http://nas");
        assert_eq!(
            found(None, &[("AWS_PROFILE", "nas"), ("AWS_ENDPOINT_URL", "http://x")]),
            "N n - - http://x"
        );
    }

    #[test]
    fn an_unknown_profile_and_an_unreadable_file_are_named() {
        let home = tempfile::tempdir().unwrap();
        let refusal = |profile: Option<&str>| {
            let flags = Bucket { endpoint: None, region: None, profile: profile.map(Into::into) };
            access("s3://b".into(), flags, home.path(), |_| None).err().map(|it| it.message)
        };
        assert_eq!(refusal(None), None);
        assert!(refusal(Some("nas")).unwrap().contains("the profile \"nas\""));
        std::fs::create_dir_all(home.path().join(".aws/credentials")).unwrap();
        let message = refusal(None).unwrap();
        assert!(message.starts_with("Cannot read") && message.contains("credentials"), "{message}");
    }
}
