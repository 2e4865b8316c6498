# Draws a100-square.png. With DIR the folder of the a100_square recording:
#   joulemark analyze DIR/sensor.csv --marks DIR/kernels.csv --sensor a100 --series /tmp/a100
#   gnuplot -c docs/a100-square.gp DIR /tmp/a100 >docs/a100-square.png
set terminal pngcairo size 1000,340 font "sans,11"
set datafile separator ","
set xrange [-0.15:1.75]
set yrange [40:235]
set xlabel "seconds since the first kernel"
set ylabel "watts"
set key top center horizontal
set border 3
set tics nomirror out
plot ARG1."/meter_1ms.csv" skip 1 using 1:2 with lines lw 3 lc "#c8c8c8" title "external meter", \
     ARG1."/sensor.csv" skip 1 using 1:3 with steps lw 2 lc "#d55e00" title "nvidia-smi", \
     ARG2.".power.csv" skip 1 using 2:4 with steps lw 1.5 lc "#0072b2" title "reconstruction"
