# shellcheck shell=bash
# Headless Chromium, for the tests of the reports.

# For `cached`: Debian's Chromium, and a script that starts it from there.
unpack_browser() {
  unpack_beside_system "$@"
  echo "<fontconfig><dir>$1/usr/share/fonts</dir><dir>/usr/share/fonts</dir><cachedir>$1/font-cache</cachedir></fontconfig>" >"$1/fonts.conf"
  cat >"$1/browser" <<'END'
#!/bin/sh
home=$(dirname -- "$0")
libraries=$home/usr/lib/$(uname -m)-linux-gnu
LD_LIBRARY_PATH=$libraries:$libraries/pulseaudio:$home/usr/lib/chromium FONTCONFIG_FILE=$home/fonts.conf \
  exec "$home/usr/lib/chromium/chromium" "$@"
END
  chmod +x -- "$1/browser"
}

# Tells the tests which browser to use. Without one they are skipped.
use_browser() {
  local name
  for name in chromium google-chrome; do
    if have "$name"; then
      export STRESSRIG_TEST_BROWSER=$name
      return
    fi
  done
  # Ubuntu's package only installs a snap.
  if ! grep -qx ID=debian /etc/os-release; then
    say "neither chromium nor google-chrome is in PATH, so the reports are not tested in a browser"
    return
  fi
  cached browser "$(system_name && echo chromium && echo fonts-dejavu-core)" unpack_browser
  export STRESSRIG_TEST_BROWSER=$folder/browser
}
