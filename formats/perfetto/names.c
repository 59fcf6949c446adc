#include "perfetto/names.h"

#include <stdio.h>

/* clang-format off */
static const char *const packets[] = {
    [4] = "inode_file_map", [5] = "chrome_events", [37] = "profile_packet", [39] = "android_log",
    [40] = "power_rails", [46] = "trigger", [47] = "packages_list",
    [48] = "chrome_benchmark_metadata", [49] = "perfetto_metatrace", [51] = "chrome_metadata",
    [52] = "gpu_counter_event", [53] = "gpu_render_stage_event", [54] = "streaming_profile_packet",
    [56] = "heap_graph", [57] = "graphics_frame_event", [61] = "module_symbols",
    [62] = "vulkan_memory_event", [63] = "gpu_log", [64] = "deobfuscation_mapping",
    [65] = "vulkan_api_event", [66] = "perf_sample", [67] = "cpu_info", [68] = "smaps_packet",
    [70] = "initial_display_state", [71] = "gpu_mem_total_event", [73] = "memory_tracker_snapshot",
    [74] = "streaming_allocation", [75] = "streaming_free", [76] = "frame_timeline_event",
    [77] = "android_energy_estimation_breakdown", [78] = "ui_state", [82] = "translation_table",
    [83] = "android_game_intervention_list", [84] = "statsd_atom", [86] = "android_system_property",
    [90] = "track_event_range_of_interest", [91] = "entity_state_residency", [95] = "etw_events",
    [99] = "v8_js_code", [100] = "v8_internal_code", [101] = "v8_wasm_code",
    [102] = "v8_reg_exp_code", [103] = "v8_code_move", [107] = "remote_clock_sync",
    [109] = "chrome_trigger", [110] = "pixel_modem_events", [111] = "pixel_modem_token_database",
    [113] = "clone_snapshot_trigger", [115] = "kernel_wakelock_data",
    [117] = "generic_kernel_task_state_event", [118] = "generic_kernel_cpu_freq_event",
    [119] = "cpu_per_uid_data", [120] = "generic_kernel_task_rename_event",
    [122] = "generic_kernel_process_tree", [123] = "user_list", [124] = "trace_provenance",
    [125] = "protovms", [126] = "trace_attributes", [127] = "android_aflags", [128] = "gpu_info",
    [129] = "generic_gpu_frequency_event", [130] = "interrupt_info", [131] = "art_process_metadata",
    [132] = "journald_event", [134] = "concurrent_session_event", [135] = "stack_sample",
};

static const char *const kernel_events[] = {
    [3] = "print (not an atrace marker)", [19] = "sched_cpu_hotplug", [21] = "ipi_entry",
    [22] = "ipi_exit", [23] = "ipi_raise", [24] = "softirq_entry", [25] = "softirq_exit",
    [26] = "softirq_raise", [35] = "lowmemory_kill", [36] = "irq_handler_entry",
    [37] = "irq_handler_exit", [45] = "block_rq_issue", [46] = "mm_vmscan_direct_reclaim_begin",
    [47] = "mm_vmscan_direct_reclaim_end", [48] = "mm_vmscan_kswapd_wake",
    [49] = "mm_vmscan_kswapd_sleep", [52] = "binder_set_priority", [56] = "workqueue_activate_work",
    [59] = "workqueue_queue_work", [80] = "tracing_mark_write", [113] = "suspend_resume",
    [125] = "block_rq_complete", [126] = "block_rq_insert", [237] = "sched_process_exec",
    [238] = "sched_process_exit", [239] = "sched_process_fork", [241] = "sched_process_hang",
    [242] = "sched_process_wait", [323] = "binder_transaction_alloc_buf",
    [324] = "signal_deliver", [325] = "signal_generate", [326] = "oom_score_adj_update",
    [327] = "generic", [328] = "mm_event_record", [329] = "sys_enter", [330] = "sys_exit",
    [332] = "gpu_frequency", [333] = "sde_tracing_mark_write", [335] = "ion_stat",
    [340] = "gpu_mem_total", [348] = "dpu_tracing_mark_write", [349] = "g2d_tracing_mark_write",
    [350] = "mali_tracing_mark_write", [351] = "dma_heap_stat", [353] = "sched_pi_setprio",
    [414] = "dma_fence_init", [415] = "dma_fence_emit", [416] = "dma_fence_signaled",
    [417] = "dma_fence_wait_start", [418] = "dma_fence_wait_end", [437] = "funcgraph_entry",
    [438] = "funcgraph_exit", [467] = "lwis_tracing_mark_write",
    [484] = "samsung_tracing_mark_write", [485] = "binder_command", 
    [491] = "sched_migrate_task", [551] = "hrtimer_start", [552] = "hrtimer_cancel",
    [553] = "hrtimer_expire_entry", [554] = "hrtimer_expire_exit",
    [607] = "mm_vmscan_memcg_reclaim_begin", [608] = "mm_vmscan_memcg_reclaim_end",
};

/* The lines of /proc/meminfo and /proc/vmstat, in the order of Perfetto's keys. */
static const char *const meminfo[] = {
    NULL, "MemTotal", "MemFree", "MemAvailable", "Buffers", "Cached", "SwapCached", "Active",
    "Inactive", "Active(anon)", "Inactive(anon)", "Active(file)", "Inactive(file)", "Unevictable",
    "Mlocked", "SwapTotal", "SwapFree", "Dirty", "Writeback", "AnonPages", "Mapped", "Shmem",
    "Slab", "SReclaimable", "SUnreclaim", "KernelStack", "PageTables", "CommitLimit",
    "Committed_AS", "VmallocTotal", "VmallocUsed", "VmallocChunk", "CmaTotal", "CmaFree", "Gpu",
    "Zram", "Misc", "ION_heap", "ION_heap_pool",
};

static const char *const vmstat[] = {
    NULL, "nr_free_pages", "nr_alloc_batch", "nr_inactive_anon", "nr_active_anon",
    "nr_inactive_file", "nr_active_file", "nr_unevictable", "nr_mlock", "nr_anon_pages",
    "nr_mapped", "nr_file_pages", "nr_dirty", "nr_writeback", "nr_slab_reclaimable",
    "nr_slab_unreclaimable", "nr_page_table_pages", "nr_kernel_stack", "nr_overhead",
    "nr_unstable", "nr_bounce", "nr_vmscan_write", "nr_vmscan_immediate_reclaim",
    "nr_writeback_temp", "nr_isolated_anon", "nr_isolated_file", "nr_shmem", "nr_dirtied",
    "nr_written", "nr_pages_scanned", "workingset_refault", "workingset_activate",
    "workingset_nodereclaim", "nr_anon_transparent_hugepages", "nr_free_cma", "nr_swapcache",
    "nr_dirty_threshold", "nr_dirty_background_threshold", "pgpgin", "pgpgout", "pgpgoutclean",
    "pswpin", "pswpout", "pgalloc_dma", "pgalloc_normal", "pgalloc_movable", "pgfree",
    "pgactivate", "pgdeactivate", "pgfault", "pgmajfault", "pgrefill_dma", "pgrefill_normal",
    "pgrefill_movable", "pgsteal_kswapd_dma", "pgsteal_kswapd_normal", "pgsteal_kswapd_movable",
    "pgsteal_direct_dma", "pgsteal_direct_normal", "pgsteal_direct_movable", "pgscan_kswapd_dma",
    "pgscan_kswapd_normal", "pgscan_kswapd_movable", "pgscan_direct_dma", "pgscan_direct_normal",
    "pgscan_direct_movable", "pgscan_direct_throttle", "pginodesteal", "slabs_scanned",
    "kswapd_inodesteal", "kswapd_low_wmark_hit_quickly", "kswapd_high_wmark_hit_quickly",
    "pageoutrun", "allocstall", "pgrotated", "drop_pagecache", "drop_slab", "pgmigrate_success",
    "pgmigrate_fail", "compact_migrate_scanned", "compact_free_scanned", "compact_isolated",
    "compact_stall", "compact_fail", "compact_success", "compact_daemon_wake",
    "unevictable_pgs_culled", "unevictable_pgs_scanned", "unevictable_pgs_rescued",
    "unevictable_pgs_mlocked", "unevictable_pgs_munlocked", "unevictable_pgs_cleared",
    "unevictable_pgs_stranded", "nr_zspages", "nr_ion_heap", "nr_gpu_heap", "allocstall_dma",
    "allocstall_movable", "allocstall_normal", "compact_daemon_free_scanned",
    "compact_daemon_migrate_scanned", "nr_fastrpc", "nr_indirectly_reclaimable",
    "nr_ion_heap_pool", "nr_kernel_misc_reclaimable", "nr_shadow_call_stack_bytes",
    "nr_shmem_hugepages", "nr_shmem_pmdmapped", "nr_unreclaimable_pages", "nr_zone_active_anon",
    "nr_zone_active_file", "nr_zone_inactive_anon", "nr_zone_inactive_file", "nr_zone_unevictable",
    "nr_zone_write_pending", "oom_kill", "pglazyfree", "pglazyfreed", "pgrefill", "pgscan_direct",
    "pgscan_kswapd", "pgskip_dma", "pgskip_movable", "pgskip_normal", "pgsteal_direct",
    "pgsteal_kswapd", "swap_ra", "swap_ra_hit", "workingset_restore", "allocstall_device",
    "allocstall_dma32", "balloon_deflate", "balloon_inflate", "balloon_migrate", "cma_alloc_fail",
    "cma_alloc_success", "nr_file_hugepages", "nr_file_pmdmapped", "nr_foll_pin_acquired",
    "nr_foll_pin_released", "nr_sec_page_table_pages", "nr_shadow_call_stack", "nr_swapcached",
    "nr_throttled_written", "pgalloc_device", "pgalloc_dma32", "pgdemote_direct",
    "pgdemote_kswapd", "pgreuse", "pgscan_anon", "pgscan_file", "pgskip_device", "pgskip_dma32",
    "pgsteal_anon", "pgsteal_file", "thp_collapse_alloc", "thp_collapse_alloc_failed",
    "thp_deferred_split_page", "thp_fault_alloc", "thp_fault_fallback",
    "thp_fault_fallback_charge", "thp_file_alloc", "thp_file_fallback", "thp_file_fallback_charge",
    "thp_file_mapped", "thp_migration_fail", "thp_migration_split", "thp_migration_success",
    "thp_scan_exceed_none_pte", "thp_scan_exceed_share_pte", "thp_scan_exceed_swap_pte",
    "thp_split_page", "thp_split_page_failed", "thp_split_pmd", "thp_swpout",
    "thp_swpout_fallback", "thp_zero_page_alloc", "thp_zero_page_alloc_failed", "vma_lock_abort",
    "vma_lock_miss", "vma_lock_retry", "vma_lock_success", "workingset_activate_anon",
    "workingset_activate_file", "workingset_nodes", "workingset_refault_anon",
    "workingset_refault_file", "workingset_restore_anon", "workingset_restore_file",
};

static const char *const chrome_processes[] = {
    NULL, "Browser", "Renderer", "Utility", "Zygote", "SandboxHelper", "Gpu", "PpapiPlugin",
    "PpapiBroker", "Service: network", "Service: tracing", "Service: storage", "Service: audio",
    "Service: data_decoder", [40] = "Extension Renderer",
};

static const char *const chrome_threads[] = {
    NULL, "CrProcessMain", "ChromeIOThread", "ThreadPoolBackgroundWorker",
    "ThreadPoolForegroundWorker", "ThreadPoolSingleThreadForegroundBlocking",
    "ThreadPoolSingleThreadBackgroundBlocking", "ThreadPoolService", "Compositor",
    "VizCompositorThread", "CompositorTileWorker", "ServiceWorkerThread", "NetworkService",
    "Chrome_ChildIOThread", "Chrome_IOThread", "CrBrowserMain", "CrRendererMain", "CrUtilityMain",
    "CrGpuMain", "CacheThread_BlockFile", "Media", "AudioOutputDevice", "AudioInputDevice",
    "GpuMemoryThread", "GpuVSyncThread", [50] = "MemoryInfra", "StackSamplingProfiler",
};
/* clang-format on */

#define LISTED(names, number) ((number) < TL_COUNT(names) ? (names)[number] : NULL)

static struct perfetto_name spell(const char *name, const char *kind, uint32_t number)
{
    struct perfetto_name spelled;
    if (name)
        snprintf(spelled.text, sizeof spelled.text, "%s", name);
    else
        snprintf(spelled.text, sizeof spelled.text, "%s %u", kind, number);
    return spelled;
}

struct perfetto_name perfetto_packet_name(uint32_t field)
{
    return spell(LISTED(packets, field), "field", field);
}

struct perfetto_name perfetto_kernel_event_name(uint32_t field)
{
    return spell(LISTED(kernel_events, field), "field", field);
}

struct perfetto_name perfetto_meminfo_name(uint32_t key)
{
    return spell(LISTED(meminfo, key), "meminfo", key);
}

struct perfetto_name perfetto_vmstat_name(uint32_t key)
{
    return spell(LISTED(vmstat, key), "vmstat", key);
}

bool perfetto_is_bookkeeping(uint32_t field)
{
    enum {
        NOTHING,
        CONFIG = 33,
        STATISTICS = 35,
        SYNC_MARKER,
        EXTENSIONS = 72,
        UUID = 89,
        PROVENANCE = 124
    };
    return field == NOTHING || field == CONFIG || field == STATISTICS || field == SYNC_MARKER ||
           field == EXTENSIONS || field == UUID || field == PROVENANCE;
}

struct tl_str perfetto_chrome_process(uint64_t type)
{
    return tl_str_of(LISTED(chrome_processes, type));
}

struct tl_str perfetto_chrome_thread(uint64_t type)
{
    return tl_str_of(LISTED(chrome_threads, type));
}
