/* How analyze interprets a table: what it says, what it refuses, and where its advice leads. */
#include "shell.h"

/* The row is the arguments of awk's printf, for `i` from 0 to 10. */
struct table {
    const char *heading, *row;
};

static void write_table(struct table table)
{
    sim_write(here("make.awk"),
              "BEGIN { printf \"%%s\", \"%s%s\"; for (i = 0; i <= 10; i++) { t = 1900000000 + i; "
              "printf %s } }",
              table.heading, *table.heading ? "\\n" : "", table.row);
    assert_shell(0, "awk -f make.awk >log");
}

static void assert_total(struct table table, const char *options, double joules)
{
    int status = shell("joulemark analyze log %s -o r.json", options);
    if (status != 0)
        fail_msg("%s %s: %s", table.heading, options, shell_output.err);
    load_json("r.json");
    if (!(fabs(json_number_value(json_at("energy/total/value")) - joules) <= 0.005 * joules))
        fail_msg("%s %s should give %g J: %s", table.heading, options, joules, shell_output.out);
}

struct reading {
    struct table table;
    double joules;
    const char *said, *options;
};

static void check_readings(const struct reading *cases, size_t count)
{
    shell_new_directory();
    for (const struct reading *own = cases; own < cases + count; own++) {
        write_table(own->table);
        assert_total(own->table, own->options, own->joules);
        char *said = jm_format("%s %s %s", string_at("interpretation/0"),
                               string_at("interpretation/1"), shell_output.out);
        assert_contains(said, own->said);
        free(said);
        assert_contains(shell_output.out, "Read as ");
    }
}

#define CHECK_READINGS(...)                                                                        \
    static const struct reading cases[] = {__VA_ARGS__};                                           \
    check_readings(cases, JM_COUNT_OF(cases))

/* Two rows at each moment. */
#define PAIR(first, second) "\"%d," first "\\n%d," second "\\n\", t, t"

TEST(devices_are_told_apart_and_added_up)
{
    CHECK_READINGS(
        {{"TimeStamp,GPUId,Watts", PAIR("0,100", "1,300")}, 4000, "gpu:0 + gpu:1", ""},
        {{"time,hostname,power_w", PAIR("ada,100", "bob,300")}, 4000, "ada + bob", ""},
        {{"time,socket,watts", PAIR("0,100", "1,300")}, 4000, "cpu:0 + cpu:1", ""},
        {{"time,card,power_w", PAIR("card2,100", "card3,100")}, 2000, "gpu:2 + gpu:3", ""},
        {{"time,host,index,power.draw [W]", PAIR("a,0,100", "b,0,300")},
         4000,
         "a/gpu:0 + b/gpu:0",
         ""},
        {{"time,where,power_w", PAIR("nid01,100", "nid02,300")}, 4000, "by \"where\"", ""},
        {{"timestamp, power.draw [W]", PAIR("100 W", "300 W")}, 4000, "by their turns", ""},
        {{"", PAIR("0,100 W", "1,300 W")}, 4000, "by \"column 2\"", ""},
        {{"time,gpu,gpu_w,cpu_w", PAIR("0,100,50", "1,300,50")}, 4500, "2 devices", ""},
        {{"time,GPU,power (W)", "\"%d,%d,100\\n\", i, 20 + i % 2 * 70"}, 1000, "one device", ""},
        {{"index,time,power_w", "\"%d,%d,100\\n\", i, t"}, 1000, "one device", ""},
        {{"time,gpu0_power_w,gpu1_power_w", "\"%d,100,300\\n\", t"},
         4000,
         "gpu0_power_w + gpu1",
         ""},
        {{"time,psu1_w,psu2_w", "\"%d,100,300\\n\", t"}, 4000, "differ only in their numbers", ""},
        {{"time,cpu_w,dram_w,gpu_w", "\"%d,100,20,300\\n\", t"},
         4200,
         "cpu_w + dram_w + gpu_w",
         ""},
        {{"time,gpu,power_w,total_w", PAIR("0,10,400", "1,390,400")}, 4000, "is total_w", ""},
        {{"time,socket,cpu_w,dram_w,total_w", PAIR("0,80,20,100", "1,80,20,100")},
         2000,
         "total_w of 0 + total_w of 1",
         ""},
        {{"time,socket,node_w", PAIR("0,500", "1,500")}, 5000, "node_w", ""},
        {{"time,socket,wall_w", PAIR("0,100", "1,300")}, 4000, "wall_w", ""},
        {{"time,cpu_w,gpu_w,cpu_limit_w", "\"%d,50,300,65\\n\", t"}, 3500, "cpu_w + gpu_w", ""},
        {{"time,gpu0_w,gpu0_limit_w,gpu1_w", "\"%d,%d,70,300\\n\", t, i == 4 ? 590 : 50"},
         3500,
         "not believed",
         ""},
        {{"time,gpu,cpu_w", PAIR("0,50", "1,50")}, 500, "cpu_w", ""},
        {{"time,gpu,watts", "\"%d,0,%d\\n%d,1,%d\\n\", t, 100 + (i == 5), t, 100 + (i == 5)"},
         2000,
         "have the same readings",
         ""},
        {{"time,gpu0_w,gpu1_w,total_w", "\"%d,100,300,400\\n\", t"}, 4000, "is total_w", ""},
        {{"time,gpu0_w,gpu1_w,total_gpu_w,cpu_w", "\"%d,100,300,400,50\\n\", t"},
         4500,
         "total_gpu_w + cpu_w",
         ""},
        {{"time,domain,power", PAIR("package-0,100", "core,70")}, 1000, "is package-0 power", ""},
        {{"time,device,watts", PAIR("gpu0,100", "total,170")}, 1700, "is total watts", ""},
        {{"time,gpu,watts", "\"%d,0,100\\n%d,1,300\\n%d,all,400\\n\", t, t, t"},
         4000,
         "is all watts",
         ""},
        {{"time,gpu,watts",
          "\"%d,0,100\\n%d,1,300\\n%s\", t, t, i < 10 ? \"\" : \",Total,4400\\n\""},
         4000,
         "could not be read",
         ""});
}

TEST(a_device_counts_once_and_only_where_it_has_rows)
{
    CHECK_READINGS(
        {{"time,gpu,watts", "i < 10 ? \"%d,0,100\\n%d,1,300\\n\" : \"%d,0,100\\n\", t, t"},
         4000,
         "begin late or end early",
         ""},
        {{"time,gpu,watts", "i < 5 ? \"%d,0,100\\n\" : \"%d,0,100\\n%d,1,300\\n\", t, t"},
         2500,
         "cover only a part",
         ""},
        {{"time,gpu,watts", "5 < i ? \"%d,0,100\\n\" : \"%d,0,100\\n%d,1,300\\n\", t, t"},
         2500,
         "cover only a part",
         ""},
        {{"time,gpu,watts", "i < 7 ? \"%d,0,100\\n\" : \"%d,0,100\\n%d.01,1,300\\n\", t, t"},
         1900,
         "gpu:0 + gpu:1",
         ""},
        {{"time,gpu,watts", "\"%d,%d,100\\n\", t, i == 1 || i == 2 || i == 7"},
         1000,
         "one device",
         ""},
        {{"time,gpu,gpu_w,total_gpu_w", PAIR("0,100,400", "1,300,400")},
         4000,
         "is total_gpu_w.",
         ""},
        {{"time,gpu,gpu_w,total_w",
          "\"%d,0,100,%d\\n%d,1,300,%d\\n\", t, 400 + i % 2, t, 400 + i % 2"},
         4005,
         "total_w",
         "--column total_w"},
        {{"time,gpu,total board power (W)", PAIR("0,100", "1,100")}, 2000, "gpu:0 + gpu:1", ""},
        {{"time,GFLOPS/W,J/token,power/W", "\"%d,30,3,100\\n\", t"}, 1000, "one device", ""});
}

TEST(long_tables_give_their_power_alone)
{
    CHECK_READINGS(
        {{"time,metric,value", PAIR("power_watts,100", "temperature_c,40")},
         1000,
         "by \"metric\"",
         ""},
        {{"time,metric,value", PAIR("power_mw,100000", "power_limit_mw,300000")},
         1000,
         "in mW",
         "--column value"},
        {{"time,name,value,unit", PAIR("fan,40,%%", "input,0.1,kW")}, 1000, "in kW", ""},
        {{"time,metric,value", PAIR("a,100", "b,40")},
         400,
         "where \"metric\" is b",
         "--where metric=b"},
        {{"time,metric,value", PAIR("a,100", "b,40")}, 1400, "a + b", "--sum a,b"},
        {{"time,gpu,field,value",
          "\"%d,0,power,100\\n%d,1,power,300\\n%d,0,temp,40\\n%d,1,temp,50\\n\", t, t, t, t"},
         4000,
         "gpu:0 + gpu:1",
         ""});
}

TEST(units_and_times_are_found_where_people_put_them)
{
    CHECK_READINGS(
        {{"time,GPU0_POWER (mWatts)", "\"%d,100000\\n\", i"}, 1000, "power in mW", ""},
        {{"time (h),power (MW)", "\"%d,1\\n\", i"}, 3.6e10, "power in MW", ""},
        {{"time,energy (watt-hours)", "\"%d,%d\\n\", 36 * i, i"}, 36000, "total in Wh", ""},
        {{"time,power\\nms,mW", "\"%d,100000\\n\", 1000 * i"}, 1000, "in ms", ""},
        {{"time,host,fan,power,temperature\\n,,-,mW,-", "\"%d,a,3,100000,40\\n\", i"},
         1000,
         "in mW",
         ""},
        {{"date,time,power_w", "\"20300314,12%04d,100\\n\", 55 + i + (i > 4) * 40"},
         1000,
         "as dates",
         ""},
        {{"time,energy_watt_minutes", "\"%d,%d\\n\", i, i"}, 600, "total in 60J", ""},
        {{"time,power,unit", "\"%d,100000,mW\\n\", i"}, 1000, "in mW", ""},
        {{"Time,node1", "\"%d,%s\\n\", t, i % 2 ? \"1.2 kW\" : \"1200 W\""}, 12000, "node1", ""},
        {{"time,power", "\"%d,100\\n\", i"},
         1000,
         "in s (assumed); \"power\" as power in W (assumed)",
         ""},
        {{"time,power", "\"%d,100\\n\", 1000 * i"}, 1e6, "--unit ms", ""},
        {{"time,power", "\"%d,1000\\n\", 1000 * i"}, 1000, "in 0.1W", "--unit 0.1W,ms"},
        {{"kernel_time_ms,time,power_w", "\"%.1f,%d,100\\n\", 5 + i / 10, i"},
         1000,
         "from \"time\"",
         ""},
        {{"timestamp,power_w",
          "\"2030031412%02d%02d,100\\n\", (30 + 6 * i) / 60, (30 + 6 * i) % 60"},
         6000,
         "as dates",
         ""},
        {{"Date,CPU Power", "\" 2030- 3- 14  12: 0: %d. 500,100\\n\", i"}, 1000, "as dates", ""},
        {{"size: 4096", "\"%d ms\\t100.0 W\\t50 C\\n\", 1000 * i"}, 1000, "11 rows", ""},
        {{"time,power_w", "\"%d,%s\\n\", i, i == 4 ? \"about 100\" : 100"},
         1000,
         "1 cell could not be read",
         ""},
        {{"time,gpu,power", PAIR("0,100/750 W", "1,300/750 W")}, 4000, "as power in W.", ""},
        {{"time,draw", "\"%d,100W / 300W\\n\", i"}, 1000, "as power in W.", ""},
        {{"time gpu usage", "\"%d 0 100/750 W\\n\", t"}, 1000, "as power in W.", ""},
        {{"time,power", "\"%d,100/750\\n\", i"}, 1000, "(assumed)", ""},
        {{"time,power_w", "\"%.1f,%d\\n\", i / 10, i % 2 ? -1 : 100"},
         100,
         "5 cells could not be read",
         ""},
        {{"time,PCIe x16 power,RTX10 limit", "\"%d,100,300\\n\", i"}, 1000, "in W (assumed)", ""},
        {{"time,power", "\"%d,%d\\n\", i, 2000 + i"}, 20050, "it only rises", ""},
        {{"time,duration_ms,avg_power_w", "\"%d,1000,100\\n\", i"}, 1000, "as power", ""},
        {{"time,duration_ms,power_w", "\"%d,3,100\\n\", i"}, 1000, "--duration duration_ms", ""},
        {{"time,power_w", "\"%d,%d\\n\", i, i == 4 ? 65535 : 100"}, 1000, "not believed", ""},
        {{"time,gpu,power,power_limit", "\"%d,0,%d,80\\n\", i, i == 4 ? 590 : 20"},
         200,
         "not believed",
         ""});
}

TEST(energy_is_a_total_or_that_of_a_row)
{
    CHECK_READINGS(
        {{"time,power_w,energy_j", "\"%d,100,%d\\n\", i + 10 * (i > 5), 100 * (i + 10 * (i > 5))"},
         2000,
         "in place of \"power_w\"",
         ""},
        {{"time,power_w,energy", "\"%d,100,%d\\n\", i, 5000000 + 100000 * i"},
         1000,
         "mJ (to agree with the power)",
         ""},
        {{"time,power_w,energy_j", "\"%d,100,7\\n\", i"}, 1000, "in place of \"energy_j\"", ""},
        {{"time,energy_uj", "\"%d,%.0f\\n\", i, (261693328850 + 1e8 * i) % 262143328850"},
         1000,
         "wraps at 262143",
         ""},
        {{"time,energy_uj", "\"%d,%.0f\\n\", i, (4e9 + 1e8 * i) % 2 ^ 32"},
         1000,
         "wraps at 4294.9",
         ""},
        {{"time,energy_j", "\"%d,%d\\n\", i, (9550 + 100 * i) % 10000"}, 900, "--wrap", ""},
        {{"time,energy_j", "\"%d,%d\\n\", i, (9550 + 100 * i) % 10000"},
         1000,
         "wraps at 10000 J",
         "--wrap 10000"},
        {{"time,energy_j", "\"%d,%d\\n\", i, 95 + i * i * 7 % 11"},
         1111,
         "energy since the last row",
         ""},
        {{"time,delta_energy_j", "\"%d,100\\n\", i"}, 1100, "energy since the last row", ""},
        {{"time,energy_j", "\"%d,%d\\n\", i, i == 4 || i == 5 ? 0 : 5000 + 100 * i"},
         1000,
         "has rows of 0",
         ""},
        {{"time,energy_j", "\"%d,%d\\n\", i, i == 0 ? 0 : 5000 + 100 * i"},
         900,
         "has rows of 0",
         ""},
        {{"time,energy_j", "\"%d,%d\\n\", i, i < 2 ? 100 * i : 100 * (i - 2)"},
         900,
         "1 gap or restart",
         ""});
    assert_shell(0, "{ echo time,energy_j; seq 0 5 1000 | sed 's/.*/&,&00/'; } | joulemark analyze "
                    "- -o r.json");
    load_json("r.json");
    assert_holds(quantity_at("energy/total"), 100000, 0.05);
}

static const struct reading tools[] = {
    {{"#Entity   TMPTR  POWER   TOTEC\\nID        C      W       mJ",
      "\"GPU 0     50  100.000   %d\\nGPU-I 0   N/A  N/A  N/A\\nGPU 1     50  300.000   "
      "%d\\n\", 7e8 + 1e5 * i, 9e8 + 3e5 * i"},
     4000,
     "dcgmi dmon",
     "--interval 1"},
    {{"timestamp,gpu,DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "\"%d,0,%d\\n\", t, 5e6 + 1e5 * i"},
     1000,
     "total in mJ",
     ""},
    {{" TIMESTAMP  GPU  XCP  POWER   GPU_T  VRAM_USAGE",
      "\"%d    0    0  100 W   40 C  0.3/192.0 GB\\n%d    0    1  N/A   N/A  N/A\\n%d    1    "
      "0  300 W   40 C  0.3/ 16.0 GB\\n\", t, t, t"},
     4000,
     "amd-smi",
     ""},
    {{"timestamp,gpu,power_usage,max_power,hotspot_temperature",
      PAIR("0,100,750,40", "1,300,750,40")},
     4000,
     "gpu:0 + gpu:1",
     ""},
    {{"", "\"%d\\n==== ROCm System Management Interface ====\\nDevice  Node  IDs  Temp  Power  "
          "Partitions  PwrCap\\n"
          "0   2   0x74a1,   28851  43.0°C  100.0W  NPS1, SPX, 0  750.0W\\n1   3   0x74a1,   "
          "23018  37.0°C  300.0W  NPS1, SPX, 0  750.0W\\n\", t"},
     4000,
     "rocm-smi",
     ""},
    {{"", "\"==== ROCm System Management Interface ====\\nGPU[0]\\t\\t: Average Graphics Package "
          "Power (W): 100.0\\nGPU[0]\\t\\t: Max Graphics Package Power (W): 300.0\\n\""},
     1000,
     "rocm-smi",
     "--interval 1"},
    {{"", "\"Thu Mar 14 12:00:%02d UTC 2030\\ndevice,GPU use (%%),Current Socket Graphics "
          "Package Power (W)\\ncard0,9,100.0\\ncard1,9,300.0\\n\\n\", i"},
     4000,
     "rocm-smi",
     ""},
    {{"", "\"03-14-2030 12:00:%02d RAM 10/80MB (lfb 7x4MB) SWAP 0/16MB CPU [0%%@729,off] "
          "cpu@55C/56C VDD_IN 10000mW/9000mW VDD_SOC 2000mW/2000mW\\n\", i"},
     100,
     "tegrastats",
     ""},
    {{"", "\"RAM 10/80MB (lfb 7x4MB) IRAM 0/252kB(lfb 252kB) GPU@36C GPU 3000/10 CPU 2000/155 "
          "SYS5V 5000/1555\\n\""},
     100,
     "module:0",
     "--interval 1"},
    {{"", "\"Time,03-14-2030 "
          "12:00:%02d.000,Watts,100.0,Volts,-1.0,Amps,-1.0,PF,-1.0,Mark,run,Ch1,Watts,40."
          "0\\n\", i"},
     1000,
     "PTDaemon",
     ""},
    {{"", "\"Time,03-14-2030 "
          "12:00:%02d.000,Watts,100.0,Volts,200.0,Amps,0.5,PF,1.0,Mark,run\\n\", i"},
     1000,
     "PTDaemon",
     "--column 4"},
    {{"Running for 11.0 seconds\\n  Time    User  Nice   Sys Ctxt/s  IRQ/s  Watts  CPU Freq",
      "\"12:00:%02d   5.0   0.0   5.0  500    200 100.00  2.1 GHz\\n%s\", i, i < 10 ? \"\" : "
      "\"-------- ---\\n Average   5.0   0.0   5.0  500    200 100.00\\n\""},
     1100,
     "powerstat",
     ""},
    {{"timestamp,project_name,run_id,duration,cpu_power,cpu_energy,energy_consumed",
      "\"2030-03-14T12:%02d:00,\\\"a, b\\\",r%d,%.1f,100,0,%.4f\\n\", i, i / 2, 3.6 * (1 + i % "
      "2), 0.0001 * (1 + i % 2)"},
     3960,
     "CodeCarbon",
     ""},
    {{"", "\" %d.000000000 CPU0  100.00 Joules power/energy-pkg/\\n %d.000000000 CPU16  300.00 "
          "Joules power/energy-pkg/\\n\", i + 1, i + 1"},
     4400,
     "cpu:0 + cpu:1",
     ""},
    {{"", "\"%d.000000000,S0-D0,1,100.00,Joules,power/energy-pkg/"
          "\\n%d.000000000,S0-D1,1,300.00,Joules,power/energy-pkg/\\n\", i + 1, i + 1"},
     4400,
     "cpu:0 + cpu:1",
     ""},
    {{"", "\" %d.000000000 N0 1  100.00 Joules power/energy-pkg/\\n %d.000000000 N1 1  300.00 "
          "Joules power/energy-pkg/\\n\", i + 1, i + 1"},
     4400,
     "cpu:0 + cpu:1",
     ""}};

TEST(three_decimals_are_no_thousands_unless_the_file_shows_it)
{
    CHECK_READINGS(
        {{"time,metric,value", PAIR("sm_clock_mhz,300", "power_w,72.250")}, 722.5, "power_w", ""},
        {{"time,gpu,power_w", PAIR("0,900", "1,1.500")}, 9015, "gpu:0 + gpu:1", ""},
        {{"time,power", "\"%d,%s\\n\", i, i < 5 ? \"900 W\" : \"1.100 kW\""}, 10100, "in ", ""},
        {{"time\\tgpu\\tpower_w", "\"%d\\t0\\t300\\n%d\\t1\\t2.500\\n\", t, t"}, 3025, "gpu:1", ""},
        {{"time;gpu;power_w", "\"%d;0;300\\n%d;1;2,500\\n\", t, t"}, 3025, "gpu:1", ""},
        {{"time;power_w", "\"%d;%s\\n\", i, i < 5 ? 900 : \"1.100\""}, 10100, "in W", ""},
        {{"time,power_w", "\"%d,%s\\n\", i, i < 5 ? 900 : \"\\\"1,100\\\"\""}, 10100, "in W", ""});
}

TEST(rows_without_a_device_of_their_own_are_not_one_more)
{
    CHECK_READINGS(
        {{"time,gpu,power_w", "\"%d,0,100\\n%d,1,300\\n%d,-,400\\n\", t, t, t"},
         4000,
         "the sum of the others",
         ""},
        {{"time,gpu,power_w", "\"%d,0,100\\n%d,1,300\\n%d,Summe,400\\n\", t, t, t"},
         4000,
         "the sum of the others",
         ""},
        {{"time,host,power_w", "\"%d,ada,100\\n%d,bob,300\\n%d,,400\\n\", t, t, t"},
         4000,
         "ada + bob",
         ""},
        {{"time,host,gpu,power_w",
          "\"%d,a,0,10\\n%d,,1,20\\n%d,b,0,70\\n%d,,1,300\\n%d,,,400\\n\", t, t, t, t, t"},
         4000,
         "a/gpu:0 + a/gpu:1 + b/gpu:0 + b/gpu:1",
         ""},
        {{"time,gpu,power_w", "\"%d,0,100\\n%d,%s,300\\n\", t, t, i == 5 ? \"N/A\" : 1"},
         4000,
         "names no device",
         ""},
        {{"time,host,power_w", PAIR("gpu01,100", "login,300")}, 4000, "gpu01 + login", ""},
        {{"time,serial,power_w", "\"%d,1323,100\\n%d.01,4324,100\\n\", i, i"},
         2000,
         "by \"serial\"",
         ""});
}

TEST(joined_logs_must_have_the_same_headings)
{
    static const struct table joined[] = {
        {"time,gpu0_w",
         "i < 4 ? \"%d,50\\n\" : 4 < i ? \"%d,50,100\\n\" : \"time,gpu0_w,gpu1_w\\n\", i"},
        {"time,power_w,temp", "i == 5 ? \"time,temp,power_w\\n\" : \"%d,100,50\\n\", i"},
        {"time,power_w", "i == 9 ? \"time,power_mw\\n\" : \"%d,100\\n\", i"},
        {"time,power\\ns,W", "i == 9 ? \"time,power\\ns,mW\\n\" : \"%d,100\\n\", i"}};
    CHECK_READINGS(
        {{"time,power_w", "i == 5 ? \"\\357\\273\\277time,power_w\\n\" : \"%d,100\\n\", i"},
         1000,
         "10 rows",
         ""},
        {{"time,power_w", "i == 5 ? \"ERROR: no power, retrying\\n\" : \"%d,100\\n\", i"},
         1000,
         "1 row could not",
         ""},
        {{"time,power_w", "\"%d,100\\n%s\", i, i < 10 ? \"\" : \"stat,power_w\\nmean,100\\n\""},
         1000,
         "11 rows",
         ""},
        {{"# power, time\\n# a, 1\\n# b, 2\\n# c, 3\\ntime,power_w", "\"%d,100\\n\", i"},
         1000,
         "11 rows",
         ""},
        {{"time (\\265s),power_w", "\"%d,100\\n\", 1e6 * i"}, 1000, "in us", ""});
    for (size_t i = 0; i < JM_COUNT_OF(joined); i++) {
        write_table(joined[i]);
        assert_shell(2, "joulemark analyze log");
        assert_contains(shell_output.err, "have different headings");
    }
}

TEST(known_tools_are_recognised)
{
    check_readings(tools, JM_COUNT_OF(tools));
}

/* The refusal names its cause, and has each advice word for word, unless `typed` completes it. */
static const struct {
    struct table table;
    const char *cause;
    struct {
        const char *given, *typed;
        double joules;
    } advice[3];
} refusals[] = {
    {{"time,rail,power_w", PAIR("input,100", "soc,70")},
     "take turns by \"rail\"",
     {{"--device rail", "", 1700}, {"--where rail=input", "", 1000}, {"--turns 1", "", 850}}},
    {{"time,rank,power_w", PAIR("0,100", "1,100")},
     "take turns by \"rank\"",
     {{"--device rank", "", 2000}, {"--where rank=0", "", 1000}}},
    {{"time,gpu,gpu_instance,power_w", PAIR("0,0,100", "0,1,100")},
     "take turns by \"gpu_instance\"",
     {{"--where gpu_instance=0", "", 1000}}},
    {{"time,cumulative_power", "\"%d,%d\\n\", i, 5000 + 100 * i"},
     "may be a power or a running total",
     {{"--unit J", "--column cumulative_power --unit J", 1000}}},
    {{"time,power (0.1 W)", "\"%d,1000\\n\", i"}, "has a factor", {{"--unit 0.1W", "", 1000}}},
    {{"time,power x10", "\"%d,1000\\n\", i"},
     "has a factor",
     {{"--unit 0.1W", "", 1000}, {"--unit 10W", "", 1e5}}},
    {{"time,power [W] *100", "\"%d,1000\\n\", i"},
     "has a factor",
     {{"--unit", "--unit 0.01W", 100}}},
    {{"time,power_0.1W", "\"%d,1000\\n\", i"}, "has a factor", {{"--unit 0.1W", "", 1000}}},
    {{"time,power [1e-3 W]", "\"%d,1000\\n\", i"}, "has a factor", {{"--unit", "--unit mW", 10}}},
    {{"time,power (10^-3 W)", "\"%d,1000\\n\", i"}, "has a factor", {{"--unit", "--unit mW", 10}}},
    {{"time,energy J/10", "\"%d,%d\\n\", i, 1000 * i"},
     "has a factor",
     {{"--unit 0.1J", "", 1000}}},
    {{"", "\"%d %d\\n\", t, 2000 + i"},
     "only rises",
     {{"--kind total", "", 10}, {"--kind power", "", 20050}}},
    {{"time,gpu,total_gpu_w", PAIR("0,400", "1,400")},
     "the total of them all",
     {{"--where gpu=0", "", 4000}, {"--sum total_gpu_w", "", 8000}}},
    {{"time,battery_mw", "\"%d,-9000\\n\", i"}, "negative readings", {{"--unit -mW", "", 90}}},
    {{"time,battery_w", "\"%d,%d\\n\", i, i < 6 ? -10 : 40"},
     "negative readings",
     {{"--unit -W", "", 50}}},
    {{"time,duration_s,avg_power_w", "\"%d,0.5,100\\n\", t"},
     "not the time between the rows",
     {{"--duration duration_s", "", 550}, {"--duration none", "", 1000}}},
    {{"phase,duration_ms,power_w", "i % 2 ? \"load,100,300\\n\" : \"solve,20000,100\\n\""},
     "no time column",
     {{"--duration duration_ms", "", 12150}}},
    {{"step,step_time_s,energy_j", "\"%d,2,%d\\n\", i, 95 + i * i * 7 % 11"},
     "no time column",
     {{"--duration step_time_s", "", 1111}}},
    {{"timestamp, power.draw [W], module.power.draw.average [W], gpu.power.x",
      "i ? \"\" : \"2030/03/14 12:00:00.000, 100 W, [N/A], [N/A]\\n\""},
     "single poll",
     {{"--kind mean", "--kind mean --interval 5", 500}}},
    {{"time,battery_j", "\"%d,%d\\n\", i, 1050 - 10 * i"},
     "keeps falling",
     {{"--kind per-row", "", 11000}}},
    {{"time,power_w", "\"1.9E+12,100\\n\""},
     "the same time",
     {{"--interval", "--interval 1", 1000}}},
    {{"time,power_w", PAIR("100", "300")}, "2 devices in turn", {{"--turns 2", "", 4000}}},
    {{"time,power_w", "\"%d,100\\n%d,100\\n\", 5 * i, 5 * i"},
     "share their times",
     {{"--turns 2", "", 10000}, {"--turns 1", "", 5000}}},
    {{"time,index,power.draw [W]", PAIR("0,100", "0,300")},
     "2 devices in turn",
     {{"--turns 2", "", 4000}}},
    {{"time,power_w", "\"%d,100\\n%.1f,300\\n\", i, i + 0.5"},
     "saw-tooth",
     {{"--turns 2", "", 4200}}},
    {{"time,energy_j", "\"%d,%d\\n%d,%d\\n\", i, 100 * i, i, 9000 + 300 * i"},
     "2 devices in turn",
     {{"--turns 2", "", 4000}}},
    {{"time,Power (W),energy_j", "\"%d,100,%d\\n\", i, 300 * i"},
     "\"energy_j\" gives a mean of 300 W",
     {{"--column 'Power (W)'", "", 1000},
      {"--column energy_j", "", 3000},
      {"--sum 'Power (W)',energy_j", "", 4000}}},
    {{"time,energy (J)", "\"%d,%d\\n\", i, 90 + 2 * i"},
     "may be a running total",
     {{"--kind total", "", 20}, {"--kind per-row", "", 1100}}},
    {{"time,energy (J)", "\"%d,100\\n\", i"},
     "may be a running total",
     {{"--kind per-row", "", 1100}}},
    {{"time,power", "\"%d,100000\\n\", i"},
     "\"power\" states no unit",
     {{"--unit mW", "", 1000}, {"--unit W", "", 1e6}}},
    {{"time,gpu,total_energy_consumption", "\"%d,0,%d\\n\", i, 1e9 + 1e5 * i"},
     "states no unit",
     {{"--unit mJ", "", 1000}}},
    {{"time,energy", "\"%d,%.6f\\n\", 9 * i, 0.00025 * i"},
     "states no unit",
     {{"--unit kWh", "", 9000}}},
    {{"time,gpu,power_w,limit_w", "\"%d,0,100000,300\\n\", i"},
     "at most 600 W",
     {{"--unit mW", "", 1000}}},
    {{"time,power (zorks)", "\"%d,100\\n\", i"},
     "unknown unit \"zorks\"",
     {{"--unit", "--unit W", 1000}}},
    {{"time,power", "\"%d,100 zorks\\n\", i"},
     "unknown unit \"zorks\"",
     {{"--unit", "--unit W", 1000}}},
    {{"time,gpu power (%),draw", "\"%d,25,100\\n\", i"},
     "is in %",
     {{"--column", "--column draw", 1000}}},
    {{"time,load", "\"%d,100\\n\", i"}, "no power column", {{"--column", "--column load", 1000}}},
    {{"time,metric,value", PAIR("a,100", "b,40")},
     "They are: a, b",
     {{"--column", "--column a --unit W", 1000}}},
    {{"", "\"%d,100 W,300 W\\n\", t"},
     "several columns",
     {{"--column", "--column 2", 1000}, {"--sum", "--sum 2,3", 4000}}},
    {{"time,power (W)", "\"%d,\\\"1,200\\\"\\n\", i"},
     "may group thousands",
     {{"--decimal point", "", 12000}, {"--decimal comma", "", 12}}},
    {{"time\\tpower_w", "\"%d\\t%s\\n\", i, i < 5 ? 900 : \"1.100\""},
     "may group thousands",
     {{"--decimal comma", "", 10100}}},
    {{"time,gpu,power_w", "\"%d,0,100\\n%d,1,300\\n%d,,200\\n\", t, t, t"},
     "where others name a device",
     {{"--where gpu='[0-9]*'", "", 4000}, {"--sum power_w", "", 6000}}},
    {{"time,host,power_w", "\"%d,ada,100\\n%d,bob,300\\n%d,-,200\\n\", t, t, t"},
     "where others name a device",
     {{"--where host='*[!-]*'", "", 4000}}},
    {{"timestamp,power_w", "\"%d123456789,100\\n\", 5123 + i"},
     "are no Unix times",
     {{"--unit ns", "", 1000}}},
    {{"time;power_w", "\"%d;%s\\n\", i, i < 5 ? 400 : \"1,200\""},
     "may group thousands",
     {{"--decimal point", "", 8400}}},
    {{"x,watts", "\"%d,100\\n\", 2 * i"},
     "no time column",
     {{"--time x", "", 2000}, {"--interval", "--interval 1", 1000}}},
    {{"time,watts", "\"%d,100\\n\", i * 7 % 11"},
     "goes down as often as up",
     {{"--time time", "", 1000}}},
    {{"time,n,watts", "\"soon,%d,100\\n\", i"},
     "is not a time",
     {{"--time", "--time n", 1000}, {"--interval", "--interval 2", 2000}}},
    {{"time,watts", "\"%.8f,100\\n\", 46000 + i / 86400"},
     "spreadsheet's days",
     {{"--unit days", "", 1000}}},
    {{"time,watts", "i ? \"\" : \"0,100\\n\""},
     "single poll",
     {{"--kind mean", "--kind mean --interval 5", 500}}},
};

TEST(each_advice_leads_to_its_answer)
{
    shell_new_directory();
    for (size_t i = 0; i < JM_COUNT_OF(refusals); i++) {
        write_table(refusals[i].table);
        if (shell("joulemark analyze log") != 2)
            fail_msg("%s is not refused: %s", refusals[i].table.heading, shell_output.out);
        assert_contains(shell_output.err, refusals[i].cause);
        for (size_t a = 0; a < JM_COUNT_OF(refusals[i].advice) && refusals[i].advice[a].given; a++)
            assert_contains(shell_output.err, refusals[i].advice[a].given);
        for (size_t a = 0; a < JM_COUNT_OF(refusals[i].advice) && refusals[i].advice[a].given; a++)
            assert_total(refusals[i].table,
                         *refusals[i].advice[a].typed ? refusals[i].advice[a].typed
                                                      : refusals[i].advice[a].given,
                         refusals[i].advice[a].joules);
    }
}

TEST(an_option_that_applies_to_no_column_is_refused)
{
    struct table table = {"time,power", "\"%d,%d\\n\", i, 100 * i"};
    shell_new_directory();
    write_table(table);
    assert_shell(2, "joulemark analyze log --kind total");
    assert_contains(shell_output.err, "--kind is for an energy");
    assert_shell(2, "joulemark analyze log --unit J");
    assert_contains(shell_output.err, "--column power --unit J");
    assert_total(table, "--column power --unit J", 1000);
}

TEST(columns_that_may_overlap_get_a_total_once_they_are_chosen)
{
    struct table table = {"time,Fan (W),pump_w", "\"%d,100,30\\n\", i"};
    shell_new_directory();
    write_table(table);
    assert_shell(0, "joulemark analyze log -o r.json");
    load_json("r.json");
    assert_true(json_is_null(json_at("energy/total/value")));
    assert_contains(string_at("energy/total/remedy"), "'Fan (W)',pump_w");
    assert_total(table, "--sum 'Fan (W)',pump_w", 1300);
    assert_total(table, "--column pump_w", 300);
    assert_shell(2, "joulemark analyze log --sum pump_w,heater");
    assert_contains(shell_output.err, "no column \"heater\"");
    assert_shell(2, "joulemark analyze log --where pump_w=31");
    assert_contains(shell_output.err, "no row passes");

    static const struct table overlapping[] = {
        {"time,intel-rapl:0 (J),intel-rapl:0:0 (J)", "\"%d,%d,%d\\n\", i, 100 * i, 60 * i"},
        {"time,power_1s_w,power_5s_w", "\"%d,100,100\\n\", i"},
        {"time,device,watts", "\"%d,gpu0,100\\n%d,gpu1,300\\n%d,avg,200\\n\", t, t, t"}};
    for (size_t i = 0; i < JM_COUNT_OF(overlapping); i++) {
        write_table(overlapping[i]);
        assert_shell(0, "joulemark analyze log -o r.json");
        load_json("r.json");
        assert_true(json_is_null(json_at("energy/total/value")));
    }
    assert_total(overlapping[2], "--sum 'gpu0 watts','gpu1 watts'", 4000);
}

/*
 * A K20 that idles at 48 W runs a kernel of 2.2273 s, at 130 W for its first second and then at
 * 90 W. The rows are made as the header makes them, and `pause` lies between the launches.
 */
static void write_high_resolution_log(double pause)
{
    static struct sim_trace trace;
    const double duration = 2.2273, period = 0.015046;
    struct sim_sensor sensor = {0};
    struct jm_text log = {0};
    double now = 5, first = 0;
    trace = (struct sim_trace){0};
    sim_trace_set(&trace, 0, 48);
    jm_text_add(
        &log,
        "#defined #NUM_REPS: 1 COOLDOWN_TIME: 0s\nsize 4096\n#Kernel execution time: 2227.3ms\n");
    for (int launch = 0; launch < 5; launch++) {
        double begin = now += pause + 0.003 * launch, before = begin;
        first = launch == 0 ? begin : first;
        sim_trace_set(&trace, begin, 130);
        sim_trace_set(&trace, begin + 1, 90);
        sim_trace_set(&trace, begin + duration, 48);
        sim_sensor_advance(&sensor, sim_card_find("k20"), &trace, now);
        while (before < begin + duration) {
            double watts = sensor.usual;
            while (sensor.usual == watts)
                sim_sensor_advance(&sensor, sim_card_find("k20"), &trace, now += 0.0002);
            for (int back = before == begin; back >= 0; back--)
                jm_text_printf(&log, "%.5f ms\t%.5f W\t51 C\t0\t%.5f ms\n",
                               1000 * (now - begin - back * period), back ? watts : sensor.usual,
                               1000 * (before - first - back * period));
            before = now;
        }
        jm_text_add(&log, "GFLOPS: 1021.5 GBytesS: 17\n");
    }
    sim_write(here("log"), "%s# end time: 1.0\n", jm_text_string(&log));
    jm_text_free(&log);
}

TEST(high_resolution_power_gives_runs_and_their_waveform)
{
    shell_new_directory();
    for (int pause = 0; pause <= 10; pause += 10) {
        write_high_resolution_log(pause);
        assert_shell(0, "joulemark analyze log -o r.json");
        load_json("r.json");
        assert_within_percent(number_at("energy/total/value"), 5 * 240.46 + 4 * 48 * pause, 5);
        assert_shell(0, "joulemark analyze log --sensor k20 -o r.json");
        load_json("r.json");
        assert_near(number_at("regions/kernel/calls"), 5, 0);
        assert_holds(quantity_at("regions/kernel/energy/total"), 5 * 240.46, 2);
        size_t bins = json_array_size(json_at("waveforms/kernel/watts"));
        assert_within_percent(number_at(sim_path("waveforms/kernel/watts", "%zu", bins / 5)), 130,
                              3);
        assert_within_percent(number_at(sim_path("waveforms/kernel/watts", "%zu", 3 * bins / 5)),
                              90, 3);
    }
}

RUN_TESTS(CASE(devices_are_told_apart_and_added_up),
          CASE(a_device_counts_once_and_only_where_it_has_rows),
          CASE(long_tables_give_their_power_alone),
          CASE(units_and_times_are_found_where_people_put_them),
          CASE(energy_is_a_total_or_that_of_a_row), CASE(known_tools_are_recognised),
          CASE(three_decimals_are_no_thousands_unless_the_file_shows_it),
          CASE(rows_without_a_device_of_their_own_are_not_one_more),
          CASE(joined_logs_must_have_the_same_headings), CASE(each_advice_leads_to_its_answer),
          CASE(an_option_that_applies_to_no_column_is_refused),
          CASE(columns_that_may_overlap_get_a_total_once_they_are_chosen),
          CASE(high_resolution_power_gives_runs_and_their_waveform))
