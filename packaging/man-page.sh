#!/bin/sh
# Writes joulemark(1) to $2 from the help of the command at $1, so that the two cannot differ.
set -eu
joulemark=$1
exec >"$2"

as_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/`/\\(ga/g' -e 's/^\./\\\&./' -e 's/±/\\(+-/g'
}

cat <<END
.TH JOULEMARK 1 "" "$("$joulemark" --version)" "User Commands"
.SH NAME
joulemark \\- the time and energy of programs, with their uncertainty
.SH SYNOPSIS
.B joulemark
.I COMMAND
.RI [ OPTION ]...
.SH DESCRIPTION
.B joulemark
reads the energy sensors of processors, GPUs and whole machines, and undoes their filters.
Energy is the device's, idle draw and other programs included.
A \\(+- is the half-width of a 95\\ % interval, without the sensor's gain error.
What cannot be measured is missing, with a reason, and never 0.
.SH COMMANDS
END
for command in $("$joulemark" --complete); do
    printf '.SS %s\n.nf\n' "$(echo "$command" | as_roff)"
    "$joulemark" help "$command" | as_roff
    echo .fi
done
cat <<'END'
.SH ENVIRONMENT
.TP
.B JOULEMARK_CHANNELS
Measure only these channels, such as cpu,gpu:0.
.TP
.B JOULEMARK_COLUMNS
The table's columns for regions.
.TP
.B JOULEMARK_EVERY
Rewrite the reports of
.B run
at this interval.
.TP
.B JOULEMARK_SYSROOT
Where the machine's sys/, dev/cpu/ and proc/cpuinfo are: the host's, in a container.
.TP
.B JOULEMARK_TRACE
The number of single calls to record for a trace.
.TP
.B JOULEMARK_ESTIMATE
With 1, estimate energy from CPU time and the processor's model.
.TP
.B JOULEMARK_WATTS_PER_CORE
Estimate it with these watts for each busy core.
.TP
.B CUDA_VISIBLE_DEVICES
Only these GPUs count.
.SH EXIT STATUS
0 for success, 1 for a regression, 2 for bad usage or input, 3 if a needed sensor is missing,
4 if a measured command failed and 5 if a gate is inconclusive.
.B run
exits with its program's status.
.SH SEE ALSO
The manual in share/doc/joulemark, and
.I joulemark.h
for the library.
END
