"""`run --sandbox`: streams, signals, the terminal, and the end of the job."""

import os
import select
import signal
import subprocess
import sys
import termios

import pytest
from runner.sandboxed import JOB, inside, program
from support import PUBLIC, SPILLGATE

RUN = (SPILLGATE, "run", ".", *JOB, "--")
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def python(code):
    return sys.executable, "-c", code


@pytest.mark.parametrize(("end", "status"), [("exit 0", 0), ("exit 3", 3), ("kill -9 $$", 137)])
def test_streams_and_exit_status_are_the_commands(project, end, status):
    done = project.run(*RUN[1:], "sh", "-c", f"cat; echo aside >&2; {end}", stdin="typed\n")
    assert (done.returncode, done.stdout) == (status, "typed\n") and "\naside\n" in done.stderr


def test_a_prompt_on_standard_input_reaches_the_command(project):
    assert inside(project, "cat", options=["--prompt-file", "-"], stdin=PUBLIC) == [PUBLIC]


def test_arguments_arrive_as_they_were_given(project):
    words = ["a b", "ü\n", "", "--help", os.fsdecode(b"\xff")]
    shown = subprocess.check_output(
        [*RUN, "printf", "%s|", *words], cwd=project.root, stdin=subprocess.DEVNULL
    )
    assert os.fsdecode(shown) == "|".join([*words, ""])


@pytest.mark.parametrize(("command", "status"), [("no-such-program", 127), ("./src/app.py", 126)])
def test_a_command_that_cannot_start_is_a_clear_error(project, command, status):
    done = project.run(*RUN[1:], command)
    assert done.returncode == status and "cannot start the command" in done.stderr


def test_a_program_that_is_not_on_path_can_be_the_command(project, tmp_path):
    program(tmp_path / "tools/agent", f"ls {tmp_path}/tools")
    (tmp_path / "tools/notes").touch()
    assert project.run(*RUN[1:], tmp_path / "tools/agent").stdout == "agent\n"


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_a_signal_reaches_the_command_and_its_work_is_still_handed_back(project, name):
    script = f"trap 'echo two > src/app.py; exit 7' {name}; echo up; while :; do sleep 0.05; done"
    with subprocess.Popen(
        [*RUN, "sh", "-c", script], cwd=project.root, start_new_session=True, **PIPES
    ) as run:
        assert run.stdout.readline() == b"up\n"
        run.send_signal(signal.Signals[f"SIG{name}"])
        assert run.wait(60) == 7
    (patch,) = project.root.glob(".spillgate/*.patch")
    assert "+two" in patch.read_text()


def test_the_command_ignores_no_signal_that_its_caller_heeds(project):
    script = "grep -e SigIgn -e SigBlk /proc/self/status"
    assert inside(project, script) == subprocess.check_output(["sh", "-c", script], text=True).splitlines()


def test_the_terminal_is_the_commands_but_it_cannot_type_into_it(project):
    code = """if True:
        import errno, fcntl, os, signal, termios
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGWINCH})
        signal.alarm(60)
        try:
            fcntl.ioctl(0, termios.TIOCSTI, b"x")
        except OSError as error:
            print(errno.errorcode[error.errno], flush=True)
        print(open("/dev/tty").readline().strip(), flush=True)
        signal.sigwait({signal.SIGWINCH})
        print(os.get_terminal_size(0).columns, flush=True)
        signal.sigwait({signal.SIGINT})
        print("again" if signal.sigtimedwait({signal.SIGINT}, 0.5) else "once")
    """
    keyboard, terminal = os.openpty()
    at_terminal = f"import os, sys; out = os.dup(1); os.login_tty({terminal}); os.dup2(out, 1)"
    command = [*python(f"{at_terminal}; os.execv(sys.argv[1], sys.argv[1:])"), *RUN, *python(code)]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, pass_fds=[terminal]) as run:
        assert run.stdout.readline() == b"EPERM\n"
        os.write(keyboard, b"typed\n")
        assert run.stdout.readline() == b"typed\n"
        termios.tcsetwinsize(keyboard, (30, 99))
        assert run.stdout.readline() == b"99\n"
        os.write(keyboard, b"\x03")
        assert (run.stdout.readline(), run.wait(60)) == (b"once\n", 0)
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("is_killed", [False, True], ids=["it ends", "kill -9"])
def test_nothing_outlives_the_job_and_the_checkout_is_untouched(project, tmp_path, is_killed):
    """A process that has left its session still holds our pipe, so the pipe ends only when it does."""
    project.write({"node_modules/a.js": "a\n"})
    script = "setsid nohup sleep 600 & rm -r src node_modules/a.js; echo up; read line"
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*RUN, "sh", "-c", script], cwd=project.root, env=env, **PIPES) as run:
        assert run.stdout.readline() == b"up\n"
        if is_killed:
            run.kill()
        else:
            os.write(run.stdin.fileno(), b"\n")
        assert select.select([run.stdout], [], [], 60)[0] and run.stdout.read() == b""
    assert project.git("status", "--short") == "" and (project.root / "node_modules/a.js").exists()
    assert len(list(tmp_path.glob("spillgate-*"))) == is_killed
    inside(project, "true", env={"TMPDIR": str(tmp_path)})
    assert not list(tmp_path.glob("spillgate-*"))


def test_a_job_leaves_the_copy_of_a_running_one_alone(project, tmp_path):
    env = {"TMPDIR": str(tmp_path)}
    command = [
        *RUN[:-1],
        "--patch",
        "../out.patch",
        "--",
        "sh",
        "-c",
        "echo up; read line; echo two > src/app.py",
    ]
    with subprocess.Popen(command, cwd=project.root, env=os.environ | env, **PIPES) as run:
        assert run.stdout.readline() == b"up\n"
        inside(project, "true", env=env)
        run.communicate(b"\n")
    assert run.returncode == 0 and "+two" in (project.root.parent / "out.patch").read_text()
