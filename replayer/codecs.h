// The kinds of compression that a replay watches the program undo.
#pragma once

enum codec { CODEC_DEFLATE, CODEC_BROTLI, CODEC_ZSTD, CODEC_COUNT };
