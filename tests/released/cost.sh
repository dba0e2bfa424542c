#!/bin/sh
# Prints $1, give or take noise that follows from the seed $2.
echo cost $(($1 + ($2 / 7 + $3) % 11))
