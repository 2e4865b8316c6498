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
reads the energy sensors of processors, GPUs and whole machines, and corrects for their delay and
smoothing.
.PP
An energy is all that a device used in that time, so it includes idle power and other programs.
A \\(+- is the half-width of a 95\\ % interval.
It leaves out the sensor's gain error, which scales all of its readings alike.
What cannot be measured is reported as missing, with the reason, and never as 0.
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
Choose the columns of the table of regions, as \-\-columns does.
.TP
.BR JOULEMARK_TAGS ", " JOULEMARK_CARBON ", " JOULEMARK_PUE
Label new results, as \-\-tag, \-\-carbon and \-\-pue do.
.TP
.B JOULEMARK_EVERY
Rewrite the reports of
.B run
at this interval.
.TP
.B JOULEMARK_SYSROOT
The directory that holds the machine's sys/, dev/cpu/ and proc/cpuinfo.
In a container, set it to where the host's are mounted.
.TP
.B JOULEMARK_TRACE
Record this many single calls for a .trace.json timeline.
.TP
.B JOULEMARK_ESTIMATE
With 1, estimate energy from CPU time and the processor's model.
.TP
.B JOULEMARK_WATTS_PER_CORE
Estimate it with these watts for each busy core.
.TP
.B CUDA_VISIBLE_DEVICES
Only these GPUs are measured.
.SH EXIT STATUS
0 for success, 1 for a regression, 2 for bad usage or input, 3 if a needed sensor is missing,
4 if a measured command failed and 5 if a gate is inconclusive.
.B run
and
.B profile
exit with their program's status, or with 125 if they fail themselves, 126 if the program cannot be
run and 127 if it is not found.
.SH SEE ALSO
The manual in share/doc/joulemark, and
.I joulemark.h
for the library.
END
