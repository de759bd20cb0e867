"""What the tests of `run --sandbox` share."""

JOB = ("--surface", "nightly", "--sandbox")


def inside(repo, script, paths=(".",), options=(), **how):
    """The lines that a shell script prints in the sandbox. Each of its commands must succeed."""
    done = repo.run("run", *paths, *JOB, *options, "--", "sh", "-ec", script, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def program(path, text, interpreter="/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{interpreter}\n{text}\n")
    path.chmod(0o755)
