#!/bin/sh
# A Slurm prolog: drains a node whose hardware fails `topo check`, with one line of reason.
# A check that could not run drains nothing. Nor does a warning, such as a 400G port at 100G, a
# NIC without its driver or no NVLink at all (as in MIG mode), unless the spec denies it.
spec=${TOPO_SPEC:-/etc/slurm/node-spec.toml}
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin

not_checked() {
    logger -t topo-prolog "not checked: $(printf '%s\n' "$1" | head -n 1)"
    exit 0
}

machine=$(topo discover --timeout 5 2>/dev/null) || not_checked "topo discover failed"
report=$(printf '%s\n' "$machine" | topo check - --spec "$spec" --format github 2>&1)
case $? in
0) exit 0 ;;
1) ;;
*) not_checked "$report" ;;
esac

reason=$(printf '%s\n' "$report" | sed -n 's/^::error .*title=\([^:]*\)::-: /\1: /p' | head -n 1 |
    sed 's/%2C/,/g; s/%3A/:/g; s/%25/%/g' | cut -c 1-200)
scontrol update nodename="$SLURMD_NODENAME" state=drain reason="topo: $reason"
exit 1
