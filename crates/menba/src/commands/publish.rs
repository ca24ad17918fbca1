use std::io::{self, Write};
use std::path::{Path, PathBuf};

use menba_core::{Attempt, Compatibility, Publication, PublicationStatus, ReleaseName};
use menba_model::Result;

use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Publish an approved release as a signed bundle
///
/// Nothing is published if the project, the keys or the withdrawals have changed since the
/// approval. Repeating the command completes a publication that was cut short, or confirms it.
#[derive(clap::Args)]
pub struct Args {
    /// The release and its version
    #[arg(value_name = "NAME@VERSION")]
    release: String,
    /// The folder to make. Nothing that is there is ever replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Check and approve first, with your key
    #[arg(long)]
    approve: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let release: ReleaseName = args.release.parse()?;
    let project = context::project()?;
    let attempt = if args.approve {
        project.approve_and_publish_observed(&release, &args.out, &Progress::bars_only(ui))?
    } else {
        Attempt::Published(project.publish(&release, &args.out)?)
    };
    ui.answer(&attempt, |attempt, out| match attempt {
        Attempt::Published(publication) => render(publication, &args.out, out),
        Attempt::Blocked(checked) => super::check::render(checked, out),
    })?;
    Ok(matches!(attempt, Attempt::Published(_)).into())
}

pub fn render(publication: &Publication, folder: &Path, out: &mut dyn Write) -> io::Result<()> {
    let (release, folder) = (&publication.release, folder.display());
    let heading = match publication.status {
        PublicationStatus::Published => format!("published {release} in {folder}"),
        PublicationStatus::Confirmed => format!("{release} is already published in {folder}"),
        _ => format!("{release} was published before, and is now in {folder}"),
    };
    writeln!(out, "{}", printable(&heading, false))?;
    writeln!(out, "  candidate  {}", publication.candidate)?;
    writeln!(out, "  manifest   {}", publication.manifest)?;
    writeln!(out, "  signed by  {}", publication.key)?;
    super::check::render_privacy(&publication.privacy, out)?;
    render_changes(&publication.compatibility, out)?;
    super::verify::render_limitations(&publication.limitations, out)
}

fn render_changes(compatibility: &Compatibility, out: &mut dyn Write) -> io::Result<()> {
    let Some(previous) = &compatibility.previous else {
        return Ok(());
    };
    let previous = printable(&previous.to_string(), false);
    if compatibility.compatible {
        return writeln!(out, "it keeps every field and record of {previous}");
    }
    writeln!(out, "removed since {previous}:")?;
    for output in &compatibility.outputs {
        let mut lost = Vec::new();
        if output.removed {
            lost.push("the whole file".into());
        } else {
            lost.extend(
                output
                    .fields_removed
                    .iter()
                    .map(|field| format!("the field `{field}`")),
            );
        }
        match output.entities_removed {
            0 => {}
            1 => lost.push("1 record".into()),
            count => lost.push(format!("{count} records")),
        }
        let line = format!("{}: {}", output.file, lost.join(", "));
        writeln!(out, "  {}", printable(&line, false))?;
    }
    Ok(())
}
