use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use menba_model::{Code, Error, IoContext, Result};
use serde_json::{Value, json};

use crate::ui::{Ui, Verdict, printable};

const PIPELINE: &str = include_str!("../../demo/menba.yaml");
const SLIP: &str = include_str!("../../demo/join-with-a-slip.sh");
const FILES: [(&str, &str); 3] = [
    ("join.sh", include_str!("../../demo/join.sh")),
    (
        "raw/springs.csv",
        include_str!("../../demo/raw/springs.csv"),
    ),
    (
        "raw/valleys.csv",
        include_str!("../../demo/raw/valleys.csv"),
    ),
];

/// Build, publish, verify and trace a small example
#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder [default: menba-demo]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let mut demo = Demo {
        folder: args.folder.unwrap_or_else(unused_folder),
        ui,
        answers: Vec::new(),
    };
    if !is_free(&demo.folder) {
        return Err(Error::input(
            Code::FolderInUse,
            format!("`{}` is not an empty folder", demo.folder.display()),
        )
        .with_hint("name a new folder, or none"));
    }
    FILES
        .iter()
        .try_for_each(|(path, text)| demo.write(path, text))?;
    let missing_rule = "reason: unverifiable";
    let limitation = "unconfined_run";
    demo.write("menba.yaml", &pipeline_without(&[missing_rule, limitation]))?;

    demo.say("A shell script joins six springs to their valleys. menba runs it, and accounts for every row.")?;
    demo.menba("run", 0)?;
    let run: Value = serde_json::from_slice(
        &demo
            .command("--json --quiet run")
            .output()
            .cannot("run", "menba")?
            .stdout,
    )
    .unwrap_or_default();
    let unneeded: &[&str] = if run["steps"][0]["sandbox"] == "none" {
        &[]
    } else {
        &[limitation]
    };
    demo.write(
        "menba.yaml",
        &pipeline_without(&[&[missing_rule], unneeded].concat()),
    )?;

    demo.say("The script dropped a row that no rule explains, so the release is blocked.")?;
    demo.menba("check springs", 1)?;

    let rule = PIPELINE
        .lines()
        .find(|line| line.contains(missing_rule))
        .unwrap_or_default()
        .trim();
    demo.say(&format!("That spring has no flow. One more line in menba.yaml says so; the script does not run again.\n#   {rule}"))?;
    demo.write("menba.yaml", &pipeline_without(unneeded))?;
    demo.menba("run", 0)?;
    demo.menba("publish springs@1 --out dist --approve", 0)?;

    demo.say("Anyone can check the bundle, with no ledger and no network, and ask it where a row came from.")?;
    let key = menba_core::signing_key(&crate::context::settings())?.public_key();
    demo.write("maintainer.pub", &format!("{key}\n"))?;
    demo.menba("verify dist --trust maintainer.pub", 0)?;
    demo.menba("trace out/springs.csv --key S4 --bundle dist", 0)?;

    demo.say("The ledger also knows why a row is not there.")?;
    demo.menba("why raw/springs.csv --key S5", 0)?;

    demo.say(
        "Someone adds a column, and takes it from the wrong row. Every rule still fits the bytes.",
    )?;
    let (script, sound) = FILES[0];
    demo.write(script, SLIP)?;
    demo.menba("run", 0)?;
    demo.say("But `check` reruns the script on only the rows that each record cites, and catches the false claim.")?;
    demo.menba("check springs", 1)?;
    demo.say("With the old script back, menba reuses its run.")?;
    demo.write(script, sound)?;
    demo.menba("run", 0)?;

    let folder = demo.folder.display().to_string();
    ui.answer(
        &json!({ "folder": folder, "commands": demo.answers }),
        |_, out| {
            writeln!(
                out,
                "\n# The project is in {}. Change its data or its menba.yaml, and run it again.",
                printable(&folder, false)
            )
        },
    )?;
    Ok(Verdict::Yes)
}

fn pipeline_without(words: &[&str]) -> String {
    PIPELINE
        .split_inclusive('\n')
        .filter(|line| !words.iter().any(|word| line.contains(word)))
        .collect()
}

fn is_free(folder: &Path) -> bool {
    !folder.exists() || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

fn unused_folder() -> PathBuf {
    let numbered = (2..).map(|number| format!("menba-demo-{number}"));
    let mut names = ["menba-demo".into()]
        .into_iter()
        .chain(numbered)
        .map(PathBuf::from);
    names
        .find(|folder| is_free(folder))
        .expect("the names never end")
}

struct Demo<'a> {
    folder: PathBuf,
    ui: &'a Ui,
    /// Under `--json`, what each command answered.
    answers: Vec<Value>,
}

impl Demo<'_> {
    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| fs::write(&path, text))
            .cannot("write", &path)
    }

    fn print(&self, text: &str) -> Result<()> {
        if self.ui.is_json() {
            Ok(())
        } else {
            self.ui.answer(&(), |(), out| writeln!(out, "{text}"))
        }
    }

    fn say(&self, text: &str) -> Result<()> {
        self.print(&format!("\n# {text}"))
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap_or_else(|_| "menba".into()));
        // A demo does not belong in a team's ledger.
        command
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env_remove("MENBA_LEDGER")
            .env_remove("MENBA_BLOBS");
        for name in ["MENBA_HOME", "MENBA_KEY"] {
            let path = std::env::var_os(name).and_then(|path| std::path::absolute(path).ok());
            command.envs(path.map(|path| (name, path)));
        }
        command
    }

    /// Runs a real command, and stops the demo if it does not end as the story says.
    fn menba(&mut self, arguments: &str, expected: i32) -> Result<()> {
        self.print(&format!("$ menba {arguments}"))?;
        let mut command = self.command(arguments);
        if self.ui.is_quiet() {
            command.arg("--quiet");
        }
        if self.ui.is_json() {
            command.arg("--json");
        } else {
            command.stdout(Stdio::inherit());
        }
        let output = command
            .stderr(Stdio::inherit())
            .output()
            .cannot("run", "menba")?;
        if output.status.code() != Some(expected) {
            return Err(Error::refused(
                Code::DemoFailed,
                format!("`menba {arguments}` ended with {}", output.status),
            )
            .with_hint("its own message, above, says why"));
        }
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        self.answers
            .push(json!({ "command": arguments, "status": expected, "answer": answer }));
        Ok(())
    }
}
