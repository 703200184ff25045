//! Reaching a machine through `ssh`.

#[derive(clap::Args)]
pub struct Add {
    /// The machine as `ssh` knows it: [USER@]HOST, or a Host of ~/.ssh/config
    #[arg(value_name = "SSH_HOST")]
    pub host: String,
    /// Make it a keeper, which stores and relays and never gets the key
    #[arg(long)]
    pub keeper: bool,
    /// Join with another machine's code, where the host is a keeper in that machine's vault
    #[arg(long)]
    pub code: Option<String>,
    /// Share every project that is not excluded, on both machines, without asking
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub remote: super::RemoteOffer,
    /// Let your machines run agents, commands and terminals on the host
    #[arg(long, conflicts_with_all = ["keeper", "code"])]
    pub allow_remote_there: bool,
}

#[derive(clap::Args)]
pub struct Tunnel {
    /// Open an invitation first
    #[arg(long)]
    pub pair: bool,
    /// Start the node as a keeper
    #[arg(long, requires = "pair")]
    pub keeper: bool,
    /// Let the members control this machine
    #[arg(long, requires = "pair")]
    pub allow_remote: bool,
}
