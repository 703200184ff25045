//! Stores and the recovery phrase.

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Stores {
    /// Make the recovery phrase if there is none, and add a folder or an S3 bucket as a store
    Setup {
        /// A folder, s3://BUCKET/PREFIX or https://HOST/BUCKET/PREFIX
        #[arg(value_name = "FOLDER|S3_URL")]
        store: Option<String>,
        /// What to call the store
        #[arg(long, requires = "store")]
        name: Option<String>,
        /// Make a new phrase, and remove the old one
        #[arg(long)]
        new_phrase: bool,
        #[command(flatten)]
        bucket: Bucket,
        /// Store every project that is not excluded, and replace the phrase, without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Rebuild this machine from a store or any member, with the recovery phrase from the terminal or stdin
    Recover {
        #[arg(value_name = "FOLDER|S3_URL|HOST:PORT")]
        from: String,
        #[command(flatten)]
        bucket: Bucket,
        /// Share every project of this machine's that is not excluded, without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Print the keys that open this vault, as an identity file for `age`
    ExportKey,
    /// List this machine's stores, or stop using one
    #[command(name = "stores")]
    List {
        /// Stop using this store, and leave its files where they are
        #[arg(long, value_name = "NAME")]
        remove: Option<String>,
    },
}

#[derive(Args)]
pub struct Bucket {
    /// The server of an s3:// URL, if it is not Amazon's [default: $AWS_ENDPOINT_URL]
    #[arg(long, value_name = "URL")]
    pub endpoint: Option<String>,
    /// The bucket's region [default: $AWS_REGION]
    #[arg(long)]
    pub region: Option<String>,
    /// The profile in ~/.aws that has the keys [default: $AWS_ACCESS_KEY_ID, then $AWS_PROFILE]
    #[arg(long)]
    pub profile: Option<String>,
}
