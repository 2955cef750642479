name: topo check
description: Holds GPU servers and clusters against a spec, and marks what fails at its line.

inputs:
  systems:
    description: Topology files, captures or built-ins, one on each line. Globs are expanded.
    required: true
  spec:
    description: The file of requirements.
    default: ""
  deny:
    description: A rule, `warnings` or `notes`, to fail on besides errors.
    default: ""
  binary:
    description: A `topo` that is already there. Without one, it is built once and then cached.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock src catalog topologies -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/topo
        key: topo-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/topo"
    - shell: bash
      env:
        SYSTEMS: ${{ inputs.systems }}
        SPEC: ${{ inputs.spec }}
        DENY: ${{ inputs.deny }}
        BINARY: ${{ inputs.binary }}
      run: |
        # Only line ends part the names, so a name may have spaces.
        IFS=$'\n'
        # shellcheck disable=SC2086
        "${BINARY:-$RUNNER_TEMP/topo/bin/topo}" check --format github ${SPEC:+"--spec=$SPEC"} ${DENY:+"--deny=$DENY"} -- $SYSTEMS
