name: Decide
description: Comments on a pull request with the decisions that it touches, and fails if it brings back what was thrown out.
inputs:
  check:
    description: Fail when the pull request brings back something rejected or reverted.
    default: "true"
  comment:
    description: Keep one comment on the pull request up to date. It needs the permission pull-requests write.
    default: "true"
  fail-under:
    description: Fail when a smaller share of the pull request's commits have a record, such as 0.5.
    default: "0"
  token:
    description: The token that fetches and comments.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    # Built in the action's own folder, where no file of the pull request can configure cargo.
    - shell: bash
      working-directory: ${{ github.action_path }}/../..
      run: |
        command -v decidectl || {
          cargo install --locked --path . --root "$RUNNER_TEMP/decide"
          echo "$RUNNER_TEMP/decide/bin" >>"$GITHUB_PATH"
        }
    - shell: bash
      working-directory: ${{ runner.temp }}
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        CHECK: ${{ inputs.check }}
        COMMENT: ${{ inputs.comment }}
        FAIL_UNDER: ${{ inputs.fail-under }}
      run: '"$GITHUB_ACTION_PATH/run"'
