/* The CRC-32 of IEEE 802.3, which gzip and .gnu_debuglink use. The library may not link zlib. */
#ifndef JM_BASE_CRC32_H
#define JM_BASE_CRC32_H

#include <stddef.h>
#include <stdint.h>

/* Extends a CRC, which is 0 at first, over more bytes. */
uint32_t jm_crc32(uint32_t crc, const void *bytes, size_t length);

#endif
