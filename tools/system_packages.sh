#!/bin/sh
# What pip cannot install, from Debian's or Ubuntu's packages. Nothing here stops a build: what
# cannot be installed is named, and only the features or tests that need it go without.
#
#   system_packages.sh libraries     what Open3D loads
#   system_packages.sh tests VENV    a broker, a browser, a voice, and tools for network namespaces
PATH=$PATH:/usr/sbin:/sbin
[ "$(uname)" = Linux ] || exit 0

have() { command -v "$1" >/dev/null; }

apt_install() {
    [ "$(id -u)" = 0 ] && sudo= || sudo="sudo -n"
    have apt-get && $sudo true 2>/dev/null || return
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

without() {
    consequence=$1 && shift
    echo "Could not install $*, so $consequence. Run: sudo apt-get install $*" >&2
}

# Installing the package would start a system service. Unpacking it does not, and needs no root.
unpack_mosquitto() (
    have apt-get && cd "$1" && mkdir -p mosquitto/lists/partial && cd mosquitto || exit
    own_apt() {
        apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/lists" \
            -o APT::Sandbox::User="$(id -un)" "$@"
    }
    own_apt update
    needed=$(own_apt --simulate --no-install-recommends install mosquitto | awk '/^Inst/ {print $2}')
    [ "$needed" ] && own_apt download $needed || exit
    for package in *.deb; do dpkg --extract "$package" . || exit; done
    rm -r lists ./*.deb
    libraries=$(find "$PWD" -name '*.so.*' -printf '%h\n' | sort -u | paste -sd:)
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
        "$libraries" "$PWD/usr/sbin/mosquitto" >../bin/mosquitto
    chmod +x ../bin/mosquitto
)

case $1 in
libraries)
    for pair in libGL.so.1=libgl1 libEGL.so.1=libegl1 libX11.so.6=libx11-6 libudev.so.1=libudev1 \
        libusb-1.0.so.0=libusb-1.0-0 libidn2.so.0=libidn2-0; do
        ldconfig -p | grep -qF "${pair%=*}" || missing="$missing ${pair#*=}"
    done
    [ -z "$missing" ] || apt_install $missing || without "Open3D cannot align maps" $missing
    ;;
tests)
    have mosquitto || have "$2/bin/mosquitto" || unpack_mosquitto "$2" ||
        without "the tests of MQTT will skip" mosquitto
    { have ip && have nft; } || apt_install iproute2 nftables ||
        without "the test in network namespaces will skip" iproute2 nftables
    have chromium || have chromium-browser || have google-chrome ||
        apt_install chromium fonts-dejavu-core ||
        without "the tests of the console's page will skip" chromium
    have espeak-ng || apt_install espeak-ng || without "the tests of speech will skip" espeak-ng
    ;;
esac
