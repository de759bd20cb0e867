#!/bin/sh
set -eu
rsync -a build/ web:/srv/shop/
