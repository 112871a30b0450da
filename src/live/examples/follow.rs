//! Prints the next ten programs that the machine starts. Run it as root.

use tep_file::Record;
use tep_live::{Session, Tracefs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut session = Session::new(&Tracefs::find()?)?;
    session.add("sched:sched_process_exec")?;
    let trace = session.trace()?;
    session.start()?;
    for record in trace.records().take(10) {
        match record? {
            Record::Event(exec) => {
                println!("{} runs {}", exec.field("pid")?, exec.field("filename")?)
            }
            Record::Lost(gap) => eprintln!("events were lost on CPU {:?}", gap.cpu),
            _ => {}
        }
    }
    // Dropping the trace and the session removes the instance.
    Ok(())
}
