#!/bin/sh
# Converts an export, then validates the bundle:  convert.sh EXPORT BUNDLE.zip
# PAM_URL names the service, and PAM_API_KEY is sent if it is set.
set -eu

pam() {
    route=$1
    shift
    curl --silent --show-error ${PAM_API_KEY:+--oauth2-bearer "$PAM_API_KEY"} \
        "${PAM_URL:-http://127.0.0.1:8000}$route" "$@"
}

if ! pam "/v1/convert?download=true" --fail-with-body --location -F "file=@\"$1\"" -o "$2.part"; then
    [ ! -f "$2.part" ] || { cat "$2.part" >&2; rm "$2.part"; }  # it holds the reason
    exit 1
fi
mv "$2.part" "$2"
pam "/v1/validate?format=text&fail=true" --fail-with-body -F "file=@\"$2\""
