//! Commands about this machine and the member list.

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Members {
    /// List the machines, and those that were removed
    Machines,
    /// Put a lost or retired machine out, and change the key
    Remove {
        /// Its name, or the start of its id
        machine: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Accept the work of a removed machine that was set aside
    Adopt {
        machine: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Seal everything from now on to a new key
    RotateKey,
    /// Rename this machine, or another
    Rename {
        name: String,
        /// [default: this one]
        #[arg(long)]
        machine: Option<String>,
    },
    /// Say where to look for members that mDNS does not find
    #[command(subcommand)]
    Peer(Hosts),
}

#[derive(Subcommand)]
pub enum Hosts {
    /// List the addresses, host names and SSH hosts
    List,
    /// Look at an address or host name from now on
    Add {
        #[arg(value_name = "HOST:PORT")]
        host: String,
    },
    /// Forget one
    Remove {
        #[arg(value_name = "HOST:PORT")]
        host: String,
    },
}

#[derive(Subcommand)]
pub enum Config {
    /// Print one setting, or all of them
    Get {
        /// Such as `port` or `agents.codex.model`
        key: Option<String>,
    },
    /// Change a setting
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Go back to a setting's default
    Unset { key: String },
}

#[derive(Subcommand)]
pub enum Service {
    /// Start the node now, at every boot or login, and after a crash
    Install {
        /// Interrupt running turns without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Stop the node and remove the service
    Uninstall {
        /// Interrupt running turns without asking
        #[arg(long, short)]
        yes: bool,
    },
}
