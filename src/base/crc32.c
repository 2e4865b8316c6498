#include "base/crc32.h"

uint32_t jm_crc32(uint32_t crc, const void *bytes, size_t length)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320U : 0);
    }
    crc = ~crc;
    for (size_t i = 0; i < length; i++)
        crc = table[(crc ^ ((const unsigned char *)bytes)[i]) & 0xFF] ^ crc >> 8;
    return ~crc;
}
