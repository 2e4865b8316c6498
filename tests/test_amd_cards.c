/* AMD cards: the layouts of gpu_metrics, and which cards ROCm gives a program. */
#include "trees.h"

#include "sources/condition.h"

#include <sys/stat.h>

enum { U8 = 0, U16 = 2, U32 = 4, U64 = 6, ENERGY = 7 };

struct table {
    unsigned char bytes[1024];
    size_t length;
};

static void add_attribute(struct table *table, unsigned id, unsigned type, unsigned instances,
                          uint64_t value)
{
    uint64_t tag = (uint64_t)3 << 24 | type << 20 | id << 10 | instances;
    size_t width = (size_t)1 << type / 2 % 4;
    memcpy(&table->bytes[table->length], &tag, sizeof tag);
    table->length += sizeof tag;
    for (unsigned i = 0; i < instances; i++, table->length += width)
        memcpy(&table->bytes[table->length], &value, width);
    table->bytes[4]++;
    table->bytes[0] = table->length & 0xFF;
    table->bytes[1] = (unsigned char)(table->length >> 8);
}

/* As an MI300's driver begins it, with `padding` more values before the energy. */
static struct table tagged_table(double joules, unsigned padding)
{
    struct table table = {{0, 0, 1, 9}, 8};
    for (unsigned id = 0; id < 6; id++)
        add_attribute(&table, id, U16, 1, 45);
    add_attribute(&table, 6, U64, 1, 5300);
    if (padding > 0)
        add_attribute(&table, 41, U8, padding, ENERGY << 2);
    add_attribute(&table, ENERGY, U64, 1, 1000 + (uint64_t)(joules * 65536));
    add_attribute(&table, 8, U64, 1, 123456789);
    return table;
}

static void set_table(int card, struct table table)
{
    sim_write_at(card_file(card, "gpu_metrics"), 0, table.bytes, table.length);
}

static void new_drivers(double seconds)
{
    set_metrics(0, 1, 7, 24, 500 * seconds);
    set_metrics(1, 1, 8, 24, 500 * seconds);
    set_table(2, tagged_table(500 * seconds, 0));
    set_table(3, tagged_table(500 * seconds, 321));
}

TEST(the_counters_of_new_drivers_are_used)
{
    world_create();
    for (int card = 0; card < 4; card++)
        make_amd_card(card, "0x74a1", 490);
    measure(new_drivers, 2);
    for (int card = 0; card < 4; card++) {
        char name[16];
        jm_format_into(name, sizeof name, "gpu:%d", card);
        assert_within_percent(energy_of(NULL, name).value, 1000, 0.5);
        assert_int_equal(energy_of(NULL, name).flags, 0);
    }
}

TEST(a_damaged_table_of_attributes_gives_no_counter)
{
    /* The first tag is at 8, and the energy's at 84. */
    static const struct {
        size_t offset;
        unsigned char value;
        size_t length;
    } damage[] = {{4, 7, 0},      /* the count ends before the energy */
                  {7, 0x80, 0},   /* a negative count */
                  {0, 96, 0},     /* the stated size ends inside the energy */
                  {2, 1, 96},     /* and so does the file */
                  {10, 0x90, 0},  /* a type whose width is unknown */
                  {9, 0x03, 0},   /* more values than there are bytes */
                  {86, 0x20, 0},  /* an energy of 16 bits */
                  {84, 0, 0},     /* an energy without a value */
                  {87, 0x03, 0}}; /* no damage, to show that the others are what is refused */
    for (size_t i = 0; i < JM_COUNT_OF(damage); i++) {
        struct table table = tagged_table(5, 0);
        table.bytes[damage[i].offset] = damage[i].value;
        table.length = damage[i].length ? damage[i].length : table.length;
        world_create();
        make_amd_card(0, "0x74a1", 490);
        set_table(0, table);
        world_start();
        assert_int_equal(discovered(JM_KIND_GPU, 0)->model.readouts[0].counter,
                         i + 1 == JM_COUNT_OF(damage));
    }
}

static void narrow_counter(double seconds)
{
    set_metrics(0, 1, 3, 24, fmod(65000 + 300 * seconds, 65536) - 1000.0 / 65536);
}

TEST(a_counter_of_32_bits_is_unwrapped)
{
    world_create();
    make_amd_card(0, "0x738c", 300);
    measure(narrow_counter, 4);
    assert_within_percent(energy_of(NULL, "gpu:0").value, 1200, 0.2);
    assert_int_equal(energy_of(NULL, "gpu:0").flags, 0);
}

TEST(an_mi300_gives_its_temperature_and_its_limit)
{
    world_create();
    make_amd_card(0, "0x74a1", 490);
    set_metrics(0, 1, 8, 24, 5);
    sim_write(card_file(0, "hwmon/hwmon3/temp2_input"), "61000\n");
    sim_write(card_file(0, "hwmon/hwmon3/temp3_input"), "70000\n");
    sim_write(card_file(0, "hwmon/hwmon3/power1_cap"), "550000000\n");
    sim_write(card_file(0, "hwmon/hwmon3/power1_cap_max"), "750000000\n");
    world_start();
    struct jm_condition condition = jm_machine_condition(&world.session.machine, 1);
    assert_near(condition.celsius, 61, 1e-9);
    assert_near(condition.limit_watts, 550, 1e-9);
    assert_near(discovered(JM_KIND_GPU, 0)->limit_watts, 750, 1e-9);
}

static const char *render_node(int minor)
{
    return sim_path(world.machine->root, "dev/dri/renderD%d", minor);
}

/* Card N is on PCI bus 0x10 + N, and has the render node 128 + 8 N. */
static void make_cards(int count, unsigned allowed)
{
    world_create();
    sim_write(sim_path(world.machine->root, "dev/dri/card0"), "\n");
    for (int card = 0; card < count; card++) {
        make_amd_card(card, "0x74a1", 100);
        sim_write(card_file(card, "uevent"), "DRIVER=amdgpu\nPCI_SLOT_NAME=0001:%02x:00.0\n",
                  0x10 + card);
        sim_write(sim_path(card_file(card, "drm"), "renderD%d/dev", 128 + 8 * card), "226:%d\n",
                  128 + 8 * card);
        if (allowed & 1U << card)
            sim_write(render_node(128 + 8 * card), "\n");
    }
}

static const char *kfd_node(int node)
{
    return sim_path(world.machine->root, "sys/class/kfd/kfd/topology/nodes/%d/properties", node);
}

static void make_kfd_node(int node, int card, int partition)
{
    sim_write(kfd_node(0), "cpu_cores_count 64\nsimd_count 0\ndrm_render_minor 0\n");
    sim_write(kfd_node(node),
              "cpu_cores_count 0\nsimd_count 1216\nlocation_id %d\ndomain 1\n"
              "drm_render_minor %d\nunique_id %" PRIu64 "\n",
              (0x10 + card) << 8 | partition, 128 + 8 * card + partition,
              (uint64_t)(0xA0 + card) << 56 | 0x1234);
}

static const char *visible_with(const char *rocm, const char *hip, const char *cuda)
{
    world.options.rocm_devices = rocm;
    world.options.hip_devices = hip;
    world.options.visible_devices = cuda;
    world_start();
    return channel_summary();
}

TEST(only_cards_whose_render_node_opens_are_numbered)
{
    make_cards(8, 1 << 5);
    assert_string_equal(visible_with("0", NULL, "0"), "gpu:5*");
    make_cards(8, 1 << 5 | 1 << 2);
    assert_string_equal(visible_with(NULL, NULL, NULL), "gpu:2* gpu:5*");
    world_collect();
    assert_string_equal(channel_called("gpu:5")->cuda, "cuda:1");
    make_cards(8, 0xFF);
    for (int card = 1; card < 8; card++)
        assert_int_equal(chmod(render_node(128 + 8 * card), card == 3 ? 0666 : 0), 0);
    deny(render_node(128));
    assert_string_equal(visible_with("0", NULL, NULL), "gpu:3*");
}

TEST(a_job_without_cards_has_none_but_an_onlooker_sees_all)
{
    make_cards(2, 0);
    assert_string_equal(visible_with(NULL, NULL, NULL), "");
    make_cards(2, 0);
    sim_remove(sim_path(world.machine->root, "dev"));
    assert_string_equal(visible_with(NULL, NULL, NULL), "gpu:0* gpu:1*");
    make_cards(2, 3);
    assert_int_equal(chmod(render_node(136), 0), 0);
    deny(render_node(128));
    assert_string_equal(visible_with(NULL, NULL, NULL), "gpu:0* gpu:1*");
}

TEST(numbers_and_uuids_follow_the_order_of_kfd)
{
    static const struct {
        const char *rocm, *hip, *cuda, *visible;
    } cases[] = {{"0", NULL, NULL, "gpu:2*"},
                 {"2", NULL, NULL, "gpu:1*"},
                 {"1,2", "1", "0", "gpu:1*"},
                 {"1,2", NULL, "0", "gpu:0*"},
                 {NULL, NULL, "0,2", "gpu:1* gpu:2*"},
                 {"0,7,1", NULL, NULL, "gpu:2*"},
                 {"0,0,1", NULL, NULL, "gpu:2*"},
                 {NULL, "0,0,1", NULL, "gpu:0* gpu:2*"},
                 {NULL, NULL, "-1", ""},
                 {"", NULL, NULL, ""},
                 {"GPU-a100000000001234", NULL, NULL, "gpu:1*"},
                 {"GPU-A0,0", NULL, NULL, "gpu:0* gpu:2*"},
                 {NULL, "GPU-a2", NULL, "gpu:2*"},
                 {"GPU-a", NULL, NULL, ""}};
    for (size_t i = 0; i < JM_COUNT_OF(cases); i++) {
        make_cards(3, 7);
        make_kfd_node(2, 2, 0);
        make_kfd_node(9, 0, 0);
        make_kfd_node(10, 1, 0);
        assert_string_equal(visible_with(cases[i].rocm, cases[i].hip, cases[i].cuda),
                            cases[i].visible);
    }
}

TEST(a_partition_stands_for_its_card_which_is_shared)
{
    for (int whole = 0; whole < 2; whole++) {
        make_cards(2, 3);
        for (int node = 0; node < 4; node++) {
            make_kfd_node(1 + node, node / 2, node % 2);
            sim_write(render_node(128 + 8 * (node / 2) + node % 2), "\n");
        }
        world.options.rocm_devices = whole ? "2,3" : "1";
        measure(constant, 0.5);
        assert_string_equal(channel_summary(), whole ? "gpu:1*" : "gpu:0*");
        assert_int_equal(energy_of(NULL, "total").flags & JM_SHARED, whole ? 0 : JM_SHARED);
    }
}

TEST(a_record_keeps_the_cards_that_are_given_but_not_their_ids)
{
    struct jm_text record = {0};
    make_cards(3, 6);
    for (int card = 0; card < 3; card++)
        make_kfd_node(3 - card, card, 0);
    world.options.record = &record;
    assert_string_equal(visible_with("1", NULL, NULL), "gpu:1*");
    assert_lacks(jm_text_string(&record), "unique_id");
    world_create();
    sim_rebuild(world.machine->root, jm_text_string(&record));
    assert_string_equal(visible_with("1", NULL, NULL), "gpu:1*");
    jm_text_free(&record);
}

RUN_TESTS(CASE(the_counters_of_new_drivers_are_used),
          CASE(a_damaged_table_of_attributes_gives_no_counter),
          CASE(a_counter_of_32_bits_is_unwrapped),
          CASE(an_mi300_gives_its_temperature_and_its_limit),
          CASE(only_cards_whose_render_node_opens_are_numbered),
          CASE(a_job_without_cards_has_none_but_an_onlooker_sees_all),
          CASE(numbers_and_uuids_follow_the_order_of_kfd),
          CASE(a_partition_stands_for_its_card_which_is_shared),
          CASE(a_record_keeps_the_cards_that_are_given_but_not_their_ids))
