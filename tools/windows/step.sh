# shellcheck shell=bash
# What the steps of tools/windows/setup share. Each takes one argument, the cache folder.
set -euo pipefail

[ $# = 1 ] || { echo "Usage: $0 FOLDER" >&2 && exit 2; }
# The tests run as another user.
umask 022
mkdir -p "$1"
cache=$(realpath "$1")
tools=$(realpath "$(dirname "$0")")
step=$(basename "$0")
target=x86_64-w64-mingw32
# shellcheck disable=SC2034 # the steps use these
cross=$cache/bin/$target- wine=$tools/../../tests/windows/wine jobs=-j$(nproc)
export MIXPROF_WINDOWS_CACHE=$cache LC_ALL=C.UTF-8
unset MAKEFLAGS MAKELEVEL MFLAGS CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS

# Usage: begin_step INPUT...
#
# Exits if the step has been done with this script and these input files, among which are the
# stamps of the steps that it needs. Otherwise, continues in an empty scratch folder, with the
# output going to a log that is shown on failure.
begin_step() {
    mkdir -p "$cache"/{stamps,logs,prefixes}
    # Each user needs a Wine prefix of their own.
    [ -k "$cache/prefixes" ] || chmod 1777 "$cache/prefixes"
    # Two runs may share the cache. The lock is held by a parent, so that no process that a step
    # leaves behind, such as Wine's server, inherits it.
    if [ "${MIXPROF_LOCKED_STEP:-}" != "$step" ]; then
        MIXPROF_LOCKED_STEP=$step exec flock --close --verbose --wait 3600 \
            "$cache/logs/$step.lock" "$0" "$cache" >/dev/null
    fi
    stamp=$(cat "$0" "$tools/step.sh" "$@" <(echo "$cache") | sha256sum)
    [ "$stamp" != "$(cat "$cache/stamps/$step" 2>/dev/null)" ] || exit 0
    scratch=$cache/scratch/$step
    rm -rf "$cache/stamps/$step" "$scratch"
    mkdir -p "$scratch"
    cd "$scratch"
    exec 3>&2 >"$cache/logs/$step" 2>&1 </dev/null
    trap show_failure EXIT
}

show_failure() {
    tail -n 60 "$cache/logs/$step" >&3
    echo "tools/windows/$step failed. Its whole output is in $cache/logs/$step." >&3
}

# Records that the step is done. The log ends with its CPU time.
end_step() {
    cd "$cache"
    rm -rf "$scratch"
    echo "$stamp" >"$cache/stamps/$step"
    times
    trap - EXIT
}

# Usage: unpack_sources PACKAGE...
#
# Unpacks Debian's source packages, each in a folder of its name. They come from the mirror that
# has the system's binary packages, through lists of our own: most systems list no sources.
unpack_sources() {
    local apt=$scratch/apt package
    local options=(-qq -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/parts"
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache")
    mkdir -p "$apt/lists/partial" "$apt/cache" "$apt/parts"
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Created-By: Packages' \
        'Release: bookworm' 'Component: main' | sed -n '1s/.*/deb-src & bookworm main/p' \
        >"$apt/sources.list"
    [ -s "$apt/sources.list" ] || { echo "This needs Debian 12 (bookworm)." && return 1; }
    apt-get "${options[@]}" update
    (cd "$apt" && apt-get "${options[@]}" source --download-only "$@")
    for package; do dpkg-source -q --no-check --no-copy -x "$apt/$package"_*.dsc "$package"; done
}
