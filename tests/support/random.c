#include "support/random.h"

/* SplitMix64 */
uint64_t random_bits(random_source *source) {
    uint64_t bits = source->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

random_source random_from(uint64_t seed, uint64_t stream) {
    random_source source = {seed};
    source.state = random_bits(&source) + stream;
    return (random_source){random_bits(&source)};
}

int64_t random_between(random_source *source, int64_t low, int64_t high) {
    return low + (int64_t)(random_bits(source) % (uint64_t)(high - low + 1));
}

double random_real(random_source *source, double low, double high) {
    return low + (high - low) * (double)(random_bits(source) >> 11) * 0x1p-53;
}

bool one_in(random_source *source, int64_t times) {
    return random_between(source, 1, times) == 1;
}
