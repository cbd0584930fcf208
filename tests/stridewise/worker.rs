//! Workers that die, hang or talk nonsense, played by shell scripts, and the real one's end of the protocol.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use stridewise_core::codegen::Job;
use stridewise_core::{Gpu, Monitor, RunError};
use stridewise_gpu::Worker;

use crate::run::{COMPOSITION, stridewise};
use crate::support::BINARY;

const HELLO: &str = r#"echo '{"hello":{"protocol":1}}'"#;
const PROGRESS: &str = r#"echo '{"progress":{"stage":"working","done":0.5}}'"#;

/// A worker that runs `script` the first time that it is started, and answers properly after that.
struct Actor(tempfile::TempDir);

impl Actor {
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let proper = format!(r#"{HELLO}; while read line; do echo '{{"done":{{"steps":[]}}}}'; done; exit"#);
        let text =
            format!("cd \"$(dirname \"$0\")\"\nif [ -e pid ]; then {proper}; fi\necho $$ > pid\n{script}\n");
        std::fs::write(folder.path().join("worker.sh"), text).unwrap();
        Actor(folder)
    }

    fn command(&self) -> String {
        format!("sh '{}'", self.0.path().join("worker.sh").display())
    }

    fn is_gone(&self) -> bool {
        let pid = std::fs::read_to_string(self.0.path().join("pid")).unwrap();
        !Command::new("sh").args(["-c", &format!("kill -0 {pid}")]).output().unwrap().status.success()
    }

    /// The error of the first job. Its process must be gone, and the next job must work.
    fn mishap(&self, seconds: u64, monitor: &dyn Monitor) -> RunError {
        let mut worker = Worker::new(Some(&self.command())).with_timeout(Duration::from_secs(seconds));
        let error = worker.execute(&Job::default(), monitor).unwrap_err();
        assert!(self.is_gone());
        worker.with_timeout(Duration::from_secs(60)).execute(&Job::default(), &()).unwrap();
        error
    }
}

#[test]
fn a_worker_killed_in_mid_run_is_reported_and_replaced() {
    let script = format!("{HELLO}; read line; {PROGRESS}; echo 'out of luck' >&2; kill -9 $$");
    let message = Actor::new(&script).mishap(60, &()).to_string();
    assert!(message.contains("ended before it had finished (signal: 9 (SIGKILL)): out of luck"), "{message}");

    let actor = Actor::new(&script);
    let (status, output, errors) = stridewise(&["run", COMPOSITION, "--worker", &actor.command()]);
    assert!(status == 2 && output.is_empty() && errors.contains("SIGKILL") && actor.is_gone(), "{errors}");
}

#[test]
fn a_silent_worker_is_stopped() {
    assert_eq!(Actor::new(&format!("{HELLO}; exec sleep 600")).mishap(1, &()), RunError::TimedOut(1));
}

#[test]
fn the_doctor_does_not_promise_the_cpu_after_a_worker_hangs() {
    let (_, output, _) = stridewise(&["doctor", "--worker", "sleep 600", "--timeout", "1"]);
    assert!(output.contains("will fail with this worker"), "{output}");
}

#[test]
fn cancelling_stops_the_worker() {
    struct Impatient(AtomicBool);
    impl Monitor for Impatient {
        fn progress(&self, stage: &str, done: f64) {
            self.0.store((stage, done) == ("working", 0.5), Ordering::Relaxed);
        }
        fn cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed)
        }
    }
    let actor = Actor::new(&format!("echo Welcome; {HELLO}; read line; {PROGRESS}; read never"));
    assert_eq!(actor.mishap(60, &Impatient(false.into())), RunError::Cancelled);
}

#[test]
fn what_is_no_worker_of_ours_counts_as_a_missing_gpu() {
    for (script, cause) in [
        ("echo 'Permission denied' >&2; exit 255", "did not start (exit status: 255): Permission denied"),
        (r#"echo '{"hello":{"protocol":99}}'; read a; read b"#, "speaks protocol 99"),
    ] {
        let error = Actor::new(script).mishap(60, &());
        assert!(matches!(&error, RunError::Unavailable(why) if why.contains(cause)), "{error}");
    }
    for command in ["", "'open", "/no/such/program"] {
        let error = Worker::new(Some(command)).name(&()).unwrap_err();
        assert!(matches!(&error, RunError::Unavailable(why) if why.starts_with("cannot start")), "{error}");
    }
}

#[test]
fn the_worker_survives_a_bad_request_and_ends_with_its_input() {
    let mut child =
        Command::new(BINARY).arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"\xff not json\n\"probe\"\n").unwrap();
    let replies = BufReader::new(child.stdout.take().unwrap()).lines().take(3).map(Result::unwrap);
    let kinds: Vec<_> = replies.map(|line| line.split('"').nth(1).unwrap().to_owned()).collect();
    assert_eq!(kinds, ["hello", "error", "found"]);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_repository_cannot_name_the_worker() {
    let actor = Actor::new("");
    let write = |name: &str, text: String| std::fs::write(actor.0.path().join(name), text).unwrap();
    write("stridewise.toml", format!("worker = {:?}\n", actor.command()));
    write("a.layout", "8:1\n".into());
    let run = |configuration: &Path| {
        let mut command = Command::new(BINARY);
        command.args(["run", "a.layout"]).current_dir(actor.0.path()).env("XDG_CONFIG_HOME", configuration);
        command.output().unwrap();
        actor.0.path().join("pid").exists()
    };
    assert!(!run(&actor.0.path().join("none")));

    // The same line in the user's own settings is obeyed.
    if cfg!(target_os = "linux") {
        let settings = actor.0.path().join("user/stridewise");
        std::fs::create_dir_all(&settings).unwrap();
        std::fs::rename(actor.0.path().join("stridewise.toml"), settings.join("user.toml")).unwrap();
        assert!(run(&actor.0.path().join("user")));
    }
}
