"""`command: check`"""

import json
from pathlib import Path

from spillgate.action.inputs import Inputs
from spillgate.checks.run import run_checks
from spillgate.checks.scope import base_scope, limited_to, whole_scope
from spillgate.console import echo_annotations
from spillgate.files import replacing
from spillgate.output.data import as_sarif
from spillgate.output.github import check_summary, render_github, write_summary
from spillgate.policy.base import pull_request_base
from spillgate.policy.load import PolicyFile
from spillgate.repo.git import Repo
from spillgate.secrets.masking import mask_json


def check(inputs: Inputs) -> bool:
    repo = Repo.find()
    base = pull_request_base(repo)
    scope = limited_to(base_scope(repo, base) if base else whole_scope(repo), inputs.paths)
    report = run_checks(scope, PolicyFile.locate(repo, inputs.policy))
    echo_annotations(render_github(report))
    write_summary(check_summary(report))
    if inputs.sarif_file:
        Path(inputs.sarif_file).parent.mkdir(parents=True, exist_ok=True)
        with replacing(Path(inputs.sarif_file)) as file:
            file.write(mask_json(json.dumps(as_sarif(report))).encode())
    return not report.fails(inputs.strict)
