#include "cli/run/gather.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/run/draft.h"
#include "cli/run/symbols.h"
#include "profile/mpi_calls.h"
#include "profile/stacks.h"
#include "reader/read.h"
#include "system/clock.h"

/* A copy, since the process may go on. NULL if there is none. */
static struct kpi_tally *read_tally(struct kpi_arena *scratch, const char *folder, const char *stem,
                                    size_t *size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s" KPI_TALLY_ENDING, folder, stem);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    struct stat status;
    bool fits = fstat(fileno(stream), &status) == 0 && status.st_size <= KPI_MOST_TALLY_BYTES;
    struct kpi_tally *tally =
        fits ? kpi_allocate_aligned(scratch, (size_t)status.st_size, _Alignof(struct kpi_tally))
             : NULL;
    *size = tally ? fread(tally, 1, (size_t)status.st_size, stream) : 0;
    fclose(stream);
    return tally && *size >= sizeof *tally && tally->magic == KPI_TALLY_MAGIC ? tally : NULL;
}

static int64_t wall_ns_of(const struct kpi_tally *tally) {
    return kpi_max((tally->ended_ns ? tally->ended_ns : kpi_monotonic_ns()) - tally->started_ns, 0);
}

/* What the core would have written, for a process in which it has not. NULL without memory. */
static kp_profile *profile_without_scopes(const struct kpi_tally *tally, int pid) {
    struct kpi_run run = {.occasion = KPI_ON_TERMINATION,
                          .number = 1,
                          .unix_us = kpi_unix_us(),
                          .clock = "monotonic",
                          .pid = pid,
                          .rank = (int)kpi_max(tally->member.rank, -1),
                          .launch = tally->member.launch,
                          .epoch = 1,
                          .wall_ns = wall_ns_of(tally)};
    snprintf(run.program, sizeof run.program, "%.*s", (int)sizeof tally->program - 1,
             *tally->program ? tally->program : "(unknown program)");
    kpi_host_name(run.host);
    kp_profile *profile = kpi_profile_new();
    if (profile) {
        kpi_profile_set_run(profile, &run);
        kpi_profile_add_steps(profile);
    }
    return kpi_profile_finish(profile);
}

void cli_draft_warn(struct cli_draft *draft, const char *kind, const char *format, ...) {
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    kpi_profile_add_diagnostic(draft->profile, kind, message, 1);
}

static void warn_of_objects(struct cli_draft *draft) {
    static const char *const lacks[] = {
        [CLI_LACKS_LINES] = "has no line numbers: build it with -g",
        [CLI_LACKS_SYMBOLS] = "is stripped, so its functions have no names or lines: build it with "
                              "-g and do not strip it",
        [CLI_LACKS_FILE] = "cannot be read, so its functions have no names or lines: keep it until "
                           "the run has ended"};
    for (uint32_t i = 0; i < draft->objects.count; i++) {
        const char *object = draft->objects.items[i];
        enum cli_lack lack = cli_lack_of(object);
        if (lack != CLI_LACKS_NOTHING && lack != CLI_LACKS_FILE && cli_is_system_program(object))
            cli_draft_warn(draft, "no_debug_info",
                           "%s is stripped: install its package of debug symbols", object);
        else if (lack != CLI_LACKS_NOTHING)
            cli_draft_warn(draft, "no_debug_info", "%s %s", object, lacks[lack]);
    }
}

static void warn_of_rebuild(struct cli_draft *draft, const struct kpi_tally *tally) {
    char path[sizeof tally->executable];
    snprintf(path, sizeof path, "%.*s", (int)sizeof path - 1, tally->executable);
    struct stat now;
    if (tally->built.tv_sec && stat(path, &now) == 0 && S_ISREG(now.st_mode) &&
        (now.st_mtim.tv_sec != tally->built.tv_sec || now.st_mtim.tv_nsec != tally->built.tv_nsec))
        cli_draft_warn(draft, "source_changed",
                       "%s was replaced during the run, so its names and lines may be wrong: keep "
                       "it until the run has ended",
                       path);
}

static void warn_of_tally(struct cli_draft *draft, const struct kpi_tally *tally) {
    warn_of_rebuild(draft, tally);
    if (*tally->write_failure)
        cli_draft_warn(
            draft, "write_failed",
            "the calls and times are missing: %.*s; set TMPDIR to a folder that has room "
            "and that the program's user can reach, and see `ulimit -f`",
            (int)sizeof tally->write_failure, tally->write_failure);
    if (tally->has_other_core)
        cli_draft_warn(draft, "not_recorded",
                       "the program has another version of libkprof than this command: link it "
                       "with this one");
    /* The command walks the stacks of waits itself. */
    if (tally->lacks_libunwind && (draft->has_samples || draft->has_allocations))
        cli_draft_warn(draft, "not_recorded",
                       "call stacks have only their innermost frame: install libunwind, and build "
                       "kprof with its headers");
    if (tally->lacks_ompt)
        cli_draft_warn(draft, "not_recorded",
                       "parallel regions are not recorded, since another tool holds OMPT or it is "
                       "off: run without that tool, OMP_TOOL_LIBRARIES and OMP_TOOL");
    if (tally->unlisted_blocks)
        cli_draft_warn(draft, "not_recorded",
                       "%lld allocations are not counted, since there was no memory to list their "
                       "blocks: raise `ulimit -v`",
                       (long long)tally->unlisted_blocks);
    cli_warn_of_samples(draft, tally);
    if (tally->overflow[KPI_SAMPLER].count || tally->overflow[KPI_ANY_ALLOCATOR].count)
        cli_draft_warn(draft, "site_limit",
                       "the table of call stacks reached %d MiB, or could not grow for `ulimit -f` "
                       "or `-n`, a chroot or a full disk: %lld "
                       "samples and %lld allocations count as \"(unknown)\"",
                       KPI_MOST_TALLY_BYTES >> 20, (long long)tally->overflow[KPI_SAMPLER].count,
                       (long long)tally->overflow[KPI_ANY_ALLOCATOR].count);
}

/* Returns whether the oldest of them was itself a forked copy. */
static bool add_forebears(struct cli_draft *draft, const char *folder) {
    const struct kpi_run *run = &draft->written->run;
    bool is_forked = true;
    for (int i = run->forebear_count - 1; i >= 0; i--) {
        char stem[CLI_STEM_SIZE];
        size_t size;
        snprintf(stem, sizeof stem, "%d", run->forebears[i]);
        const struct kpi_tally *tally = read_tally(draft->scratch, folder, stem, &size);
        /* Each fork counts as a reset. Figures from before any other are not inherited. */
        uint32_t epoch = (uint32_t)kpi_max((int64_t)run->epoch - (run->forebear_count - i), 1);
        if (tally)
            cli_add_tally(
                draft, &(struct cli_tally_copy){
                           .tally = tally, .size = size, .pid = run->forebears[i], .epoch = epoch});
        is_forked = !tally || tally->is_forked;
    }
    return is_forked;
}

/* Takes the draft's own profiles, and gives the result finished; NULL without memory. */
static kp_profile *complete(struct cli_draft *draft, const struct kpi_tally *tally, size_t size,
                            bool is_earlier) {
    const struct kpi_run *run = &draft->written->run;
    draft->has_later_figures = false; /* A forebear's do not count. */
    if (tally)
        cli_add_tally(draft, &(struct cli_tally_copy){tally, size, run->pid, wall_ns_of(tally),
                                                      run->epoch, is_earlier});
    if (is_earlier && draft->has_later_figures && draft->has_allocations)
        cli_draft_warn(draft, "not_recorded",
                       "the live and peak bytes of these allocations were read after a later "
                       "kp_reset: to have them exact, make the phase a run of its own");
    draft->tallied = kpi_profile_finish(draft->tallied);
    if (draft->tallied) {
        cli_name_functions(draft);
        if (tally)
            warn_of_tally(draft, tally);
        cli_add_excerpts(draft);
        warn_of_objects(draft);
    }
    if (!is_earlier && tally && tally->ended_ns && run->occasion != KPI_AT_CHECKPOINT &&
        !run->signal)
        draft->profile->run.occasion = KPI_AT_EXIT;
    draft->profile->arena->failed |= !draft->tallied || draft->scratch->failed;
    kp_profile_free(draft->tallied);
    return kpi_profile_finish(draft->profile);
}

static bool runs_only_system_code(const kp_profile *profile) {
    const struct kpi_frame *frame;
    for (size_t i = 0; (frame = kpi_frame_at(profile, i)); i++)
        if (*frame->object == '/' && !cli_is_system_path(frame->object) &&
            !cli_is_system_program(frame->object))
            return false;
    return !kp_profile_first(profile);
}

static bool is_python(const struct kpi_tally *tally) {
    char path[sizeof tally->executable];
    snprintf(path, sizeof path, "%.*s", (int)sizeof path - 1, tally->executable);
    return fnmatch("python[0-9]*", basename(path), 0) == 0;
}

/* The program may have called exec since its entry was read. The files are then the next one's. */
static bool has_changed_hands(const struct cli_entry *entry, const struct kpi_tally *tally) {
    return tally && !entry->queued_file && entry->started_ns != INT64_MAX &&
           entry->started_ns != tally->started_ns;
}

struct cli_process cli_gather(const char *folder, const struct cli_entry *entry) {
    KPI_SCRATCH(scratch);
    char path[PATH_MAX];
    size_t size = 0;
    const struct kpi_tally *tally = read_tally(&scratch, folder, entry->stem, &size);
    if (has_changed_hands(entry, tally))
        return (struct cli_process){.entry = entry};
    if (entry->queued_file)
        snprintf(path, sizeof path, "%s", entry->queued_file);
    else
        snprintf(path, sizeof path, "%s/%s.json", folder, entry->stem);
    struct stat file;
    bool has_scopes = !entry->is_remainder && stat(path, &file) == 0 && file.st_size > 0;
    struct cli_process process = {.entry = entry,
                                  .has_tally = tally != NULL,
                                  .has_scopes = has_scopes,
                                  .has_exited = tally && tally->ended_ns,
                                  .has_lost_calls =
                                      tally && !has_scopes &&
                                      (tally->has_calls || tally->has_ranges || tally->has_regions),
                                  .is_forked = tally && tally->is_forked};
    if (!has_scopes && !tally)
        return process;
    struct kpi_problem problem = {""};
    kp_profile *written =
        has_scopes ? kpi_read_named(path, &problem) : profile_without_scopes(tally, entry->pid);
    struct cli_draft draft = {.scratch = &scratch,
                              .written = written,
                              .tallied = kpi_profile_new(),
                              .profile = kpi_profile_new()};
    if (written && draft.tallied && draft.profile) {
        /* A process that is still running may have inherited since its entry was read. */
        if (written->run.forebear_count > 0)
            process.is_forked = add_forebears(&draft, folder);
        process.was_asked_for =
            written->run.occasion == KPI_ON_REQUEST || written->run.occasion == KPI_ON_SIGNAL;
        process.profile =
            complete(&draft, tally, size, entry->queued_file || process.was_asked_for);
        process.has_later_figures = draft.has_later_figures;
    } else {
        kp_profile_free(draft.tallied);
        kp_profile_free(draft.profile);
    }
    kp_profile_free(written);
    /* A tally knows the scopes that its figures fell in, but not their calls. */
    process.has_lost_calls |= !has_scopes && kp_profile_first(process.profile) != NULL;
    process.has_found[CLI_FUNCTIONS] = draft.has_functions;
    process.has_found[CLI_LINES] =
        draft.has_samples || (tally && (tally->timer_error || tally->has_lost_signal));
    process.has_found[CLI_WAITS] = draft.has_waits;
    process.has_found[CLI_HEAP] = draft.has_allocations;
    process.ended_ns = tally ? tally->started_ns + wall_ns_of(tally) : 0;
    process.cpu_after_mpi_ns = tally ? tally->cpu_after_mpi_ns : 0;
    process.wall_after_mpi_ns = tally ? tally->wall_after_mpi_ns : 0;
    process.has_found[CLI_MPI] = process.profile && kpi_has_mpi_calls(process.profile);
    process.has_found[CLI_OPENMP] = draft.has_regions || (tally && tally->lacks_ompt);
    process.has_found[CLI_NVTX] = tally && tally->has_ranges;
    process.is_system = process.profile && tally && cli_is_system_program(tally->executable) &&
                        runs_only_system_code(process.profile);
    process.is_bare_python = process.profile && kpi_frame_at(process.profile, 0) &&
                             !kp_profile_first(process.profile) && tally && is_python(tally);
    struct kpi_membership member = tally ? tally->member : kpi_membership();
    process.has_fellow_ranks = kpi_has_fellow_ranks(member.rank, member.launch) ||
                               (process.profile && (process.profile->run.rank > 0 ||
                                                    process.profile->run.launch.ranks > 1));
    process.yields = process.is_system || (!has_scopes && !entry->is_last_with_pid);
    if (!process.profile)
        cli_fail("the profile of process %d is lost: %s", entry->pid,
                 *problem.text ? problem.text : "out of memory");
    return process;
}
