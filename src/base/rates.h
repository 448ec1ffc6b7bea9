/* Sampling rates. By default a thread starts fast, so that short jobs show, and then slows to the
 * kernel's tick. */
#pragma once

enum { RATE_DEFAULT_HZ = 1000, RATE_BOOST_SECONDS = 5, RATE_LIMIT_HZ = 10000 };
