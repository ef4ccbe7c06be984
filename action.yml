name: jobcompat
description: Check that every worker that might get a queued job can still read it.
branding: {icon: check-circle, color: green}

inputs:
  command:
    description: check, register or can-i-deploy.
    default: check
  path:
    description: A file of contracts, or a folder of them.
    default: .
  against:
    description: The previous release, as a path or git:REF[:PATH]. Without a registry, the base of the change. A tag needs it.
  rollout:
    description: For an offline check, mixed or workers-first.
  url:
    description: The registry's address.
  app:
    description: The app, in the registry.
  token:
    description: The registry's token.
  release:
    description: The release's label, for register and can-i-deploy.
    default: ${{ github.sha }}
  environment:
    description: For can-i-deploy, such as production.
  role:
    description: For can-i-deploy, worker, producer or both.
  pool:
    description: For can-i-deploy, the processes that are replaced together.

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
        "$PYTHON" -m venv "$RUNNER_TEMP/jobcompat-uv"
        "$RUNNER_TEMP/jobcompat-uv/bin/python" -m pip install --quiet 'uv>=0.14,<0.15'
        UV_PROJECT_ENVIRONMENT="$RUNNER_TEMP/jobcompat" "$RUNNER_TEMP/jobcompat-uv/bin/uv" sync --quiet \
          --frozen --no-dev --python "$PYTHON" --directory "$GITHUB_ACTION_PATH"

    - name: Run jobcompat
      shell: bash
      # Inputs reach the script as variables, so that none is ever run as a part of it.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ROLLOUT: ${{ inputs.rollout }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_APP: ${{ inputs.app }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_ENVIRONMENT: ${{ inputs.environment }}
        INPUT_ROLE: ${{ inputs.role }}
        INPUT_POOL: ${{ inputs.pool }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE_PUSH: ${{ github.event.before }}
      run: |
        arguments=("$INPUT_COMMAND" --format=github)
        for name in against rollout url app environment role pool; do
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
          *) echo "::error::The command must be check, register or can-i-deploy."; exit 2 ;;
        esac
        exec "$RUNNER_TEMP/jobcompat/bin/jobcompat" "${arguments[@]}"
