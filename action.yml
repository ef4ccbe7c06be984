name: jobcompat
description: Check that every worker that might get a queued job can still read it.
branding: {icon: check-circle, color: green}

inputs:
  command:
    description: check, register, can-i-deploy or deployment.
    default: check
  path:
    description: A file of contracts, or a folder of them.
    default: .
  against:
    description: The previous release, as a path or git:REF[:PATH]. Without a registry, the base of the change. A tag needs it.
  rollout:
    description: For an offline check, mixed or workers-first.
  retention:
    description: For an offline check, how long a job can stay queued.
  url:
    description: The registry's address.
  app:
    description: The app, in the registry.
  token:
    description: The registry's token.
  release:
    description: The release's label, for register, can-i-deploy and deployment.
    default: ${{ github.sha }}
  environment:
    description: For can-i-deploy and deployment, such as production.
  role:
    description: For can-i-deploy and deployment, worker, producer or both.
  pool:
    description: For can-i-deploy and deployment, the processes that are replaced together.
  state:
    description: For deployment, started, finished or stopped. With stopped, can-i-deploy asks whether the pool can stop.

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install jobcompat
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # The launcher adds the dependencies that a command needs. Later steps of the job find them here.
        venv="$RUNNER_TEMP/jobcompat"
        if [[ "$(cat "$venv/origin" 2> /dev/null)" != "$GITHUB_ACTION_PATH" ]]; then
          "$PYTHON" -I -m venv --clear "$venv"
          "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-deps "$GITHUB_ACTION_PATH"
          echo "$GITHUB_ACTION_PATH" > "$venv/origin"
        fi

    - name: Run jobcompat
      shell: bash
      # Inputs reach the script as variables, so that none is ever run as a part of it.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ROLLOUT: ${{ inputs.rollout }}
        INPUT_RETENTION: ${{ inputs.retention }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_APP: ${{ inputs.app }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_ROLE: ${{ inputs.role }}
        INPUT_POOL: ${{ inputs.pool }}
        INPUT_STATE: ${{ inputs.state }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event.before }}
      run: |
        arguments=("$INPUT_COMMAND" --format=github)
        for name in against rollout retention url app environment role pool state; do
          input="INPUT_$(tr '[:lower:]' '[:upper:]' <<< "$name")"
          if [[ -n "${!input}" ]]; then arguments+=("--$name=${!input}"); fi
        done
        export JOBCOMPAT_TOKEN="${INPUT_TOKEN:-${JOBCOMPAT_TOKEN:-}}"

        find_base() {
          local folder="$INPUT_PATH"
          [[ -d "$folder" ]] || folder="$(dirname -- "$folder")"
          if [[ -n "${GITHUB_BASE_REF:-}" ]]; then
            base="origin/$GITHUB_BASE_REF"
          elif [[ -n "$QUEUE_BASE" ]]; then
            base="$QUEUE_BASE"
          elif [[ "$GITHUB_REF" == "refs/heads/$DEFAULT_BRANCH" && "$BEFORE_PUSH" =~ [1-9a-f] ]]; then
            base="$BEFORE_PUSH"
          # A branch with nothing of its own would be compared with itself, and a tag says nothing of what runs.
          elif [[ "$GITHUB_REF" != refs/tags/* ]] &&
            ! git -C "$folder" diff --quiet "origin/$DEFAULT_BRANCH...HEAD" -- 2> /dev/null; then
            base="origin/$DEFAULT_BRANCH"
          elif [[ "$BEFORE_PUSH" =~ [1-9a-f] ]]; then
            base="$BEFORE_PUSH"
          else
            echo "::error::This run does not show which release it replaces. Set the input \`against\` to the" \
              "one that is deployed, such as git:v1.4.0, or give \`url\` and \`app\`."
            exit 2
          fi
        }

        case "$INPUT_COMMAND" in
          check)
            # An app with no URL is a missing secret. That must fail, and not become an offline check.
            named="$INPUT_AGAINST$INPUT_URL$INPUT_APP${JOBCOMPAT_AGAINST:-}${JOBCOMPAT_URL:-}${JOBCOMPAT_APP:-}"
            if [[ -z "$named" ]]; then find_base; arguments+=("--against=git:$base"); fi
            arguments+=(-- "$INPUT_PATH") ;;
          register) arguments+=("--release=$INPUT_RELEASE" -- "$INPUT_PATH") ;;
          can-i-deploy) arguments+=("--release=$INPUT_RELEASE") ;;
          deployment)
            # An expression that came out empty must not record that the old release is gone.
            if [[ -z "$INPUT_STATE" ]]; then
              echo "::error::Set the input \`state\` to started, finished or stopped."
              exit 2
            fi
            arguments+=("--release=$INPUT_RELEASE") ;;
          *) echo "::error::The command must be check, register, can-i-deploy or deployment."; exit 2 ;;
        esac
        exec "$RUNNER_TEMP/jobcompat/bin/python" -I -m jobcompat.launcher "${arguments[@]}"
