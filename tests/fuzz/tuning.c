/* Each entry of a tuning file lies inside it, and reads the same once it is written again. */
#include "fuzz.h"
#include "runtime/tuning/format.h"

static void require_round_trip(const clp_entry *entry) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream);
    clp_write_tuning_header(stream, "\r\n");
    clp_write_entry(stream, entry, "a remark", "\r\n");
    REQUIRE(fclose(stream) == 0);
    clp_parsed_tuning again;
    REQUIRE(clp_parse_tuning(text, size, &again) == CLPOOL_OK && again.count == 1);
    REQUIRE(clp_slices_match(again.entries->device, entry->device));
    REQUIRE(clp_slices_match(again.entries->problem, entry->problem));
    REQUIRE(again.entries->batch == entry->batch);
    free(again.entries);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *text = (const char *)bytes, *previous_end = text;
    clp_parsed_tuning parsed;
    if (clp_parse_tuning(text, size, &parsed) != CLPOOL_OK)
        REQUIRE(parsed.count == 0);
    for (size_t i = 0; i < parsed.count; i++) {
        const clp_entry *entry = &parsed.entries[i];
        REQUIRE(entry->line.start >= previous_end && entry->batch > 0);
        previous_end = entry->line.start + entry->line.length;
        REQUIRE(previous_end <= text + size);
        clp_setting_text written = clp_write_setting(&entry->setting);
        REQUIRE(strlen(written.text) + 1 < sizeof written.text);
        /* The library writes only its own keys and variants' names, which are printable. */
        if (!memchr(entry->line.start, 0, entry->line.length))
            require_round_trip(entry);
    }
    free(parsed.entries);
    return 0;
}
