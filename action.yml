name: spillgate
description: Check a repository's agent configs and secrets, and run an agent on the files that may leave.
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: check, run (a command in the sandbox), route (only decide), or serve (a router for later steps).
    default: check
  run:
    description: For command run, the shell line to start in the sandbox.
  working-directory:
    description: The checkout, if it is not the workspace itself. Paths in the other inputs start here.
    default: .
  surface:
    description: The policy's surface that the job belongs to.
  paths:
    description: What the agent can read. One per line, or separated by spaces.
    default: .
  exclude:
    description: Globs of files to leave out. One per line, or separated by spaces.
  prompt:
    description: The job's prompt. GitHub prints inputs in the log; prompt-file avoids that.
  prompt-file:
    description: A file with the job's prompt.
  seconds:
    description: How long the job will run.
  tools:
    description: Tools that would run on the remote side, separated by commas or lines.
  jobs:
    description: A YAML manifest of jobs, to decide them all.
  bundle:
    description: Where route seals what may leave, if not in the runner's temporary folder. With jobs, a folder.
  policy:
    description: The policy file, if it is not turn_deadline.json at the root.
  withhold:
    description: true to make route leave held files out of the bundle, instead of keeping the job local.
    default: "false"
  no-local:
    description: true on a runner that has no local runtime.
    default: "false"
  warm:
    description: true to vouch for a runtime that the policy does not declare.
    default: "false"
  secrets:
    description: true if the payload is secret, whatever the scan finds.
    default: "false"
  offline:
    description: true if the job must work offline.
    default: "false"
  strict:
    description: true to make check fail on warnings too.
    default: "false"
  sarif-file:
    description: Where check writes a SARIF report.

outputs:
  offload:
    description: true only for lane remote. Compare it with == 'true', so that an empty output means no.
    value: ${{ steps.spillgate.outputs.offload }}
  lane:
    description: local, remote, split, queue or refuse.
    value: ${{ steps.spillgate.outputs.lane }}
  reason:
    description: The row of the decision table that chose the lane.
    value: ${{ steps.spillgate.outputs.reason }}
  decision:
    description: The whole decision as JSON, without file names.
    value: ${{ steps.spillgate.outputs.decision }}
  bundle:
    description: The path of the sealed bundle; with jobs, of a folder of NAME.tar.gz. Empty if nothing may leave.
    value: ${{ steps.spillgate.outputs.bundle }}
  patch:
    description: The path of a patch with what the sandboxed command changed. Empty if it changed nothing.
    value: ${{ steps.spillgate.outputs.patch }}
  withheld:
    description: How many files were left out. The step summary counts them by cause.
    value: ${{ steps.spillgate.outputs.withheld }}
  allowed-tools:
    description: The tools that the remote side may run, separated by commas.
    value: ${{ steps.spillgate.outputs.allowed-tools }}
  remote-matrix:
    description: A JSON array of the manifest's jobs that offload, each with name, surface, id and allowed-tools.
    value: ${{ steps.spillgate.outputs.remote-matrix }}
  local-matrix:
    description: A JSON array of the manifest's jobs that stay, each with name, surface and id.
    value: ${{ steps.spillgate.outputs.local-matrix }}
  has-remote:
    description: true if remote-matrix is not empty.
    value: ${{ steps.spillgate.outputs.has-remote }}
  has-local:
    description: true if local-matrix is not empty.
    value: ${{ steps.spillgate.outputs.has-local }}
  router-url:
    description: The base URL of the router that serve started.
    value: ${{ steps.spillgate.outputs.router-url }}
  router-pid:
    description: Its process id, for stopping it before the job ends.
    value: ${{ steps.spillgate.outputs.router-pid }}

runs:
  using: composite
  steps:
    - id: install
      name: Install spillgate
      shell: bash
      env:
        SPILLGATE_INPUT_COMMAND: ${{ inputs.command }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - if: inputs.command == 'run'
      name: Prepare the sandbox
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sandbox.sh"
    - id: spillgate
      name: Run spillgate
      shell: bash
      env:
        SPILLGATE_PYTHON: ${{ steps.install.outputs.python }}
        SPILLGATE_INPUT_COMMAND: ${{ inputs.command }}
        SPILLGATE_INPUT_RUN: ${{ inputs.run }}
        SPILLGATE_INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        SPILLGATE_INPUT_SURFACE: ${{ inputs.surface }}
        SPILLGATE_INPUT_PATHS: ${{ inputs.paths }}
        SPILLGATE_INPUT_EXCLUDE: ${{ inputs.exclude }}
        SPILLGATE_INPUT_PROMPT: ${{ inputs.prompt }}
        SPILLGATE_INPUT_PROMPT_FILE: ${{ inputs.prompt-file }}
        SPILLGATE_INPUT_SECONDS: ${{ inputs.seconds }}
        SPILLGATE_INPUT_TOOLS: ${{ inputs.tools }}
        SPILLGATE_INPUT_JOBS: ${{ inputs.jobs }}
        SPILLGATE_INPUT_BUNDLE: ${{ inputs.bundle }}
        SPILLGATE_INPUT_POLICY: ${{ inputs.policy }}
        SPILLGATE_INPUT_WITHHOLD: ${{ inputs.withhold }}
        SPILLGATE_INPUT_NO_LOCAL: ${{ inputs.no-local }}
        SPILLGATE_INPUT_WARM: ${{ inputs.warm }}
        SPILLGATE_INPUT_SECRETS: ${{ inputs.secrets }}
        SPILLGATE_INPUT_OFFLINE: ${{ inputs.offline }}
        SPILLGATE_INPUT_STRICT: ${{ inputs.strict }}
        SPILLGATE_INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      # -I keeps the checkout, which a pull request controls, off the import path. An agent would wait for input.
      run: '"$SPILLGATE_PYTHON" -I -X utf8 -m spillgate action </dev/null'
