//! `cargo xtask demo`: Earmark at work in a lab.

use earmark_lab::Lab;

use crate::workspace;

pub fn run(keep: bool) -> anyhow::Result<()> {
    let binary = workspace::build_earmark(workspace::Profile::Debug)?;
    let lab = Lab::start();
    let _earmark = lab.earmark(&binary).start();
    println!("export KUBECONFIG={}", lab.kubeconfig().display());
    if keep {
        println!("Press Enter to stop.");
        std::io::stdin().read_line(&mut String::new())?;
    }
    Ok(())
}
