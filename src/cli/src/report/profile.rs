//! The options of `trace-cmd report --profile`, which are known only to be refused with advice.

use clap::Args;

use crate::failure::Failure;

#[derive(Debug, Args)]
pub struct ProfileArgs {
    #[arg(long, hide = true)]
    profile: bool,

    #[arg(short = 'H', hide = true)]
    hook: Option<String>,

    #[arg(short = 'G', hide = true)]
    global_interrupts: bool,

    #[arg(long, hide = true)]
    by_comm: bool,
}

impl ProfileArgs {
    pub fn refuse(&self) -> Result<(), Failure> {
        let options = [
            (self.profile, "--profile"),
            (self.hook.is_some(), "-H"),
            (self.global_interrupts, "-G"),
            (self.by_comm, "--by-comm"),
        ];
        let Some((_, name)) = options.into_iter().find(|(is_given, _)| *is_given) else {
            return Ok(());
        };
        Err(Failure::Usage(format!(
            "{name} is not supported: use `tep stat`, which has percentiles and explains the worst"
        )))
    }
}
