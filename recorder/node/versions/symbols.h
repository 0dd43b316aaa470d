// The functions and variables of Node, V8, libuv and OpenSSL that the agents call or hook.
//
// resolve.c finds them in a build's symbol table, and the agent is given the result as a
// `struct node_map`. A mangled name holds the types of the parameters, so a release that changes a
// signature is refused for a missing symbol instead of being called wrongly.
#pragma once

#include "recorder/node/versions/releases.h"
#include "recorder/syscalls/patches.h"

#include <stdbool.h>
#include <stdint.h>

// A HOOKED function has its first instructions copied, so that a hook can call the original.
// Spellings that are joined by OR are one function in different builds, and any one of them will
// do.
//
// A row with `.since` or `.until` applies only to those major versions. An `.optional` row may be
// missing from a build, as when its feature came in a minor release. A symbol that does not apply
// or is missing gets no hook, and its address is NULL.
#define OR "\0"
#define ICU_CLOCK "uprv_getUTCtime" // ICU adds its version to each name
// clang-format off
#define NODE_SYMBOLS(HOOKED, USED) \
    /* libuv */ \
    HOOKED(uv_mutex_lock, "uv_mutex_lock") \
    HOOKED(uv_mutex_trylock, "uv_mutex_trylock") \
    HOOKED(uv_rwlock_rdlock, "uv_rwlock_rdlock") \
    HOOKED(uv_rwlock_wrlock, "uv_rwlock_wrlock") \
    HOOKED(uv_cond_wait, "uv_cond_wait") \
    HOOKED(uv_cond_timedwait, "uv_cond_timedwait") \
    HOOKED(uv_sem_wait, "uv_sem_wait") \
    HOOKED(uv_once, "uv_once") \
    HOOKED(uv_async_send, "uv_async_send") \
    HOOKED(uv_fs_work, "uv__fs_work") \
    HOOKED(uv_queued_work, "uv__queue_work") \
    HOOKED(uv_io_poll, "uv__io_poll") \
    HOOKED(uv_signal_event, "uv__signal_event") \
    HOOKED(uv_signal_close, "uv__signal_close") \
    USED(uv_signal_global_init, "uv__signal_global_once_init") \
    HOOKED(uv_mutex_unlock, "uv_mutex_unlock") \
    HOOKED(uv_hrtime, "uv_hrtime") \
    USED(uv_default_loop, "uv_default_loop") \
    USED(uv_sem_trywait, "uv_sem_trywait") \
    HOOKED(icu_now, ICU_CLOCK, .optional = true) \
    /* Compression */ \
    HOOKED(zlib_inflate, "inflate", .optional = true) \
    HOOKED(brotli_decompress, "BrotliDecoderDecompressStream", .optional = true) \
    HOOKED(brotli_destroy, "BrotliDecoderDestroyInstance", .optional = true) \
    HOOKED(zstd_decompress, "ZSTD_decompressStream", .optional = true) \
    /* OpenSSL */ \
    HOOKED(cipher_init, "EVP_CipherInit_ex", .optional = true) \
    HOOKED(cipher_control, "EVP_CIPHER_CTX_ctrl", .optional = true) \
    USED(cipher_encrypts, "EVP_CIPHER_CTX_is_encrypting", .optional = true) \
    USED(cipher_key_size, "EVP_CIPHER_CTX_get_key_length", .optional = true) \
    USED(cipher_iv_size, "EVP_CIPHER_CTX_get_iv_length", .optional = true) \
    HOOKED(tls_write, "SSL_write", .optional = true) \
    HOOKED(rand_bytes, "RAND_bytes_ex") \
    HOOKED(rand_private_bytes, "RAND_priv_bytes_ex") \
    HOOKED(rand_public_generator, "RAND_get0_public") \
    HOOKED(rand_private_generator, "RAND_get0_private") \
    HOOKED(rand_default_bytes, "RAND_bytes") \
    HOOKED(rand_default_private_bytes, "RAND_priv_bytes") \
    HOOKED(print_errors, "ERR_print_errors_cb") \
    HOOKED(openssl_thread_id, "CRYPTO_THREAD_get_current_id") \
    HOOKED(rand_status, "RAND_status") \
    HOOKED(rand_poll, "RAND_poll") \
    /* Node */ \
    HOOKED(start_platform_threads, "_ZN4node23WorkerThreadsTaskRunnerC1Ei" \
        OR "_ZN4node23WorkerThreadsTaskRunnerC1EiNS_21PlatformDebugLogLevelE") \
    HOOKED(platform_shutdown, "_ZN4node12NodePlatform8ShutdownEv" \
        OR "_ZN4node12NodePlatform8ShutdownEPN2v87IsolateE") \
    HOOKED(platform_drain, "_ZN4node12NodePlatform10DrainTasksEPN2v87IsolateE") \
    HOOKED(platform_clock, "_ZN4node12NodePlatform27MonotonicallyIncreasingTimeEv") \
    HOOKED(platform_task_runner, "_ZN4node12NodePlatform23GetForegroundTaskRunnerEPN2v87IsolateE" \
        OR "_ZN4node12NodePlatform23GetForegroundTaskRunnerEPN2v87IsolateENS1_12TaskPriorityE") \
    HOOKED(platform_has_idle_tasks, "_ZN4node12NodePlatform16IdleTasksEnabledEPN2v87IsolateE") \
    HOOKED(platform_post, "_ZN4node12NodePlatform18CallOnWorkerThreadESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EE" \
        OR "_ZN4node12NodePlatform26PostTaskOnWorkerThreadImplEN2v812TaskPriorityESt10unique_ptrINS1_4TaskESt14default_deleteIS4_EERKNS1_14SourceLocationE") \
    HOOKED(platform_post_delayed, "_ZN4node12NodePlatform25CallDelayedOnWorkerThreadESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EEd" \
        OR "_ZN4node12NodePlatform33PostDelayedTaskOnWorkerThreadImplEN2v812TaskPriorityESt10unique_ptrINS1_4TaskESt14default_deleteIS4_EEdRKNS1_14SourceLocationE") \
    HOOKED(platform_register, "_ZN4node12NodePlatform15RegisterIsolateEPN2v87IsolateEP9uv_loop_s") \
    HOOKED(platform_unregister, "_ZN4node12NodePlatform17UnregisterIsolateEPN2v87IsolateE") \
    HOOKED(runner_post, "_ZThn8_N4node22PerIsolatePlatformData8PostTaskESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EE" \
        OR "_ZThn8_N4node22PerIsolatePlatformData12PostTaskImplESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EERKNS2_14SourceLocationE") \
    HOOKED(runner_post_unnested, "_ZThn8_N4node22PerIsolatePlatformData19PostNonNestableTaskESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EE" \
        OR "_ZThn8_N4node22PerIsolatePlatformData23PostNonNestableTaskImplESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EERKNS2_14SourceLocationE") \
    HOOKED(runner_post_delayed, "_ZThn8_N4node22PerIsolatePlatformData15PostDelayedTaskESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EEd" \
        OR "_ZThn8_N4node22PerIsolatePlatformData19PostDelayedTaskImplESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EEdRKNS2_14SourceLocationE") \
    HOOKED(runner_post_unnested_delayed, "_ZThn8_N4node22PerIsolatePlatformData26PostNonNestableDelayedTaskESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EEd" \
        OR "_ZThn8_N4node22PerIsolatePlatformData30PostNonNestableDelayedTaskImplESt10unique_ptrIN2v84TaskESt14default_deleteIS3_EEdRKNS2_14SourceLocationE") \
    HOOKED(start_inspector_agent, "_ZN4node9inspector5Agent5StartERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEERKNS_12DebugOptionsESt10shared_ptrINS_15ExclusiveAccessINS_8HostPortENS_9MutexBaseINS_16LibuvMutexTraitsEEEEEEb") \
    HOOKED(die_out_of_memory, "_ZN2v88internal2V823FatalProcessOutOfMemoryEPNS0_7IsolateEPKcRKNS_10OOMDetailsE") \
    HOOKED(print_native_stack, "_ZN4node19DumpNativeBacktraceEP8_IO_FILE") \
    HOOKED(preload_certificates, "_ZN4node6crypto33StartLoadingCertificatesOffThreadERKN2v820FunctionCallbackInfoINS1_5ValueEEE", .optional = true) \
    HOOKED(start_execution, "_ZN4node14StartExecutionEPNS_11EnvironmentESt8functionIFN2v810MaybeLocalINS3_5ValueEEERKNS_26StartExecutionCallbackInfoEEE" \
        OR "_ZN4node14StartExecutionEPNS_11EnvironmentESt8functionIFN2v810MaybeLocalINS3_5ValueEEERKNS_36StartExecutionCallbackInfoWithModuleEEE") \
    USED(start_time, "_ZN4node11performance25performance_process_startE") \
    USED(start_date, "_ZN4node11performance35performance_process_start_timestampE") \
    HOOKED(pause_loop, "_ZN4node9inspector19NodeInspectorClient21runMessageLoopOnPauseEi") \
    USED(open_callback_scope, "_ZN4node13CallbackScopeC1EPN2v87IsolateENS1_5LocalINS1_6ObjectEEENS_13async_contextE") \
    USED(close_callback_scope, "_ZN4node13CallbackScopeD1Ev") \
    HOOKED(open_inspector_port, "_ZN4node9inspector5Agent13StartIoThreadEv") \
    USED(port_semaphore, "_ZN4node9inspector12_GLOBAL__N_1L25start_io_thread_semaphoreE" \
        OR "_ZN4node9inspector12_GLOBAL__N_125start_io_thread_semaphoreE") \
    HOOKED(connect_session, "_ZN4node9inspector5Agent7ConnectESt10unique_ptrINS0_24InspectorSessionDelegateESt14default_deleteIS3_EEb") \
    HOOKED(connect_across_threads, "_ZN4node9inspector16MainThreadHandle7ConnectESt10unique_ptrINS0_24InspectorSessionDelegateESt14default_deleteIS3_EEb") \
    HOOKED(run_interrupts, "_ZN4node11Environment21RunAndClearInterruptsEv") \
    USED(run_api_interrupts, "_ZN2v88internal7Isolate27InvokeApiInterruptCallbacksEv") \
    HOOKED(really_exit, "_ZN4nodeL10ReallyExitERKN2v820FunctionCallbackInfoINS0_5ValueEEE") \
    /* Node: what makes objects that it then orders by address */ \
    USED(create_http_parser, "_ZN4node12_GLOBAL__N_16Parser3NewERKN2v820FunctionCallbackInfoINS2_5ValueEEE" \
        OR "_ZN4node11http_parser6Parser3NewERKN2v820FunctionCallbackInfoINS2_5ValueEEE") \
    USED(create_worker, "_ZN4node6worker6Worker3NewERKN2v820FunctionCallbackInfoINS2_5ValueEEE") \
    HOOKED(construct_worker, "_ZN4node6worker6WorkerC1EPNS_11EnvironmentEN2v85LocalINS4_6ObjectEEERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESF_St10shared_ptrINS_17PerIsolateOptionsEEOSt6vectorISD_SaISD_EESG_INS_7KVStoreEEPKNS_12SnapshotDataE" \
        OR "_ZN4node6worker6WorkerC1EPNS_11EnvironmentEN2v85LocalINS4_6ObjectEEERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESF_St10shared_ptrINS_17PerIsolateOptionsEEOSt6vectorISD_SaISD_EESG_INS_7KVStoreEEPKNS_12SnapshotDataEb") \
    USED(construct_port, "_ZN4node6worker11MessagePortC1EPNS_11EnvironmentEN2v85LocalINS4_7ContextEEENS5_INS4_6ObjectEEE") \
    HOOKED(align_buffer, "_ZN4node6Buffer12_GLOBAL__N_124ArrayBufferAlignedOffsetERKN2v820FunctionCallbackInfoINS2_5ValueEEE", .optional = true) \
    HOOKED(operator_new, "_Znwm") \
    HOOKED(operator_delete, "_ZdlPv") \
    HOOKED(operator_delete_sized, "_ZdlPvm") \
    /* Node: what the collector does to it */ \
    HOOKED(make_weak, "_ZN2v812api_internal8MakeWeakEPmPvPFvRKNS_16WeakCallbackInfoIvEEENS_16WeakCallbackTypeE") \
    USED(object_collected, "_ZZN4node10BaseObject8MakeWeakEvENUlRKN2v816WeakCallbackInfoIS0_EEE_4_FUNES5_" \
        OR "_ZZN4node10BaseObject8MakeWeakEvEN3$_08__invokeERKN2v816WeakCallbackInfoIS0_EE") \
    USED(resource_collected, "_ZN4node9AsyncWrap12WeakCallbackERKN2v816WeakCallbackInfoINS_12DestroyParamEEE") \
    USED(reference_collected, "_ZN6v8impl9Reference12WeakCallbackERKN2v816WeakCallbackInfoIS0_EE") \
    USED(async_wrap_method, "_ZNK4node9AsyncWrap18IsDoneInitializingEv") \
    HOOKED(wrap_memory, "_ZN2v811ArrayBuffer15NewBackingStoreEPvmPFvS1_mS1_ES1_") \
    USED(external_buffer_swept, "_ZZN4node6Buffer12_GLOBAL__N_112CallbackInfo24CreateTrackedArrayBufferEPNS_11EnvironmentEPcmPFvS5_PvES6_ENUlS6_mS6_E_4_FUNES6_mS6_" \
        OR "_ZZN4node6Buffer12_GLOBAL__N_112CallbackInfo24CreateTrackedArrayBufferEPNS_11EnvironmentEPcmPFvS5_PvES6_ENUlS6_mS6_E_8__invokeES6_mS6_") \
    HOOKED(destroy_object, "_ZN4node10BaseObjectD1Ev") \
    HOOKED(collection_began, "_ZN4node11performance26MarkGarbageCollectionStartEPN2v87IsolateENS1_6GCTypeENS1_15GCCallbackFlagsEPv") \
    HOOKED(collection_ended, "_ZN4node11performance24MarkGarbageCollectionEndEPN2v87IsolateENS1_6GCTypeENS1_15GCCallbackFlagsEPv") \
    USED(environment_of, "_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE") \
    HOOKED(memory_usage, "_ZN4nodeL11MemoryUsageERKN2v820FunctionCallbackInfoINS0_5ValueEEE") \
    USED(view_data, "_ZN4node6Buffer4DataEN2v85LocalINS1_5ValueEEE") \
    /* Node: diagnostics */ \
    HOOKED(get_report, "_ZN4node6report9GetReportERKN2v820FunctionCallbackInfoINS1_5ValueEEE") \
    HOOKED(write_report, "_ZN4node6report11WriteReportERKN2v820FunctionCallbackInfoINS1_5ValueEEE") \
    HOOKED(start_sampler, "_ZN2v87sampler7Sampler5StartEv") \
    HOOKED(snapshot_heap, "_ZN2v88internal12HeapProfiler12TakeSnapshotENS_12HeapProfiler19HeapSnapshotOptionsE") \
    HOOKED(serialize_snapshot, "_ZNK2v812HeapSnapshot9SerializeEPNS_12OutputStreamENS0_19SerializationFormatE") \
    HOOKED(measure_memory, "_ZN2v87Isolate13MeasureMemoryESt10unique_ptrINS_21MeasureMemoryDelegateESt14default_deleteIS2_EENS_22MeasureMemoryExecutionE") \
    HOOKED(destroy_blob_creator, "_ZN2v815SnapshotCreatorD1Ev") \
    HOOKED(create_start_up_blob, "_ZN2v815SnapshotCreator10CreateBlobENS0_20FunctionCodeHandlingE") \
    /* V8: the limits of the stack */ \
    HOOKED(overflow_stack, "_ZN2v88internal7Isolate13StackOverflowEv") \
    HOOKED(check_stack, "_ZN2v88internal18Runtime_StackGuardEiPmPNS0_7IsolateE") \
    HOOKED(check_stack_with_gap, "_ZN2v88internal25Runtime_StackGuardWithGapEiPmPNS0_7IsolateE") \
    HOOKED(handle_interrupts, "_ZN2v88internal10StackGuard16HandleInterruptsEv" \
        OR "_ZN2v88internal10StackGuard16HandleInterruptsENS1_14InterruptLevelE") \
    HOOKED(clear_interrupt, "_ZN2v88internal10StackGuard14ClearInterruptENS1_13InterruptFlagE") \
    HOOKED(push_interrupts_scope, "_ZN2v88internal10StackGuard19PushInterruptsScopeEPNS0_15InterruptsScopeE") \
    HOOKED(pop_interrupts_scope, "_ZN2v88internal10StackGuard18PopInterruptsScopeEv") \
    HOOKED(switch_stack_limit, "_ZN2v88internal10StackGuard30SetStackLimitForStackSwitchingEm", .optional = true) \
    HOOKED(check_limit_address, "_ZN2v88internal17ExternalReference18address_of_jslimitEPNS0_7IsolateE") \
    USED(real_limit_address, "_ZN2v88internal17ExternalReference23address_of_real_jslimitEPNS0_7IsolateE") \
    HOOKED(finish_regexp, "_ZN2v88internal23RegExpMacroAssemblerX647GetCodeENS0_6HandleINS0_6StringEEE" \
        OR "_ZN2v88internal23RegExpMacroAssemblerX647GetCodeENS0_12DirectHandleINS0_6StringEEENS_4base5FlagsINS0_10RegExpFlagEiiEE") \
    USED(begin_permitting, "_ZN2v87Isolate29AllowJavascriptExecutionScopeC1EPS0_") \
    USED(end_permitting, "_ZN2v87Isolate29AllowJavascriptExecutionScopeD1Ev") \
    USED(summary_prepare, "_ZN2v88internal12FrameSummary30EnsureSourcePositionsAvailableEv") \
    /* Node: trace events */ \
    HOOKED(tracing_create, "_ZN4node7tracing5AgentC1Ev" \
        OR "_ZN4node7tracing18LegacyTracingAgentC1Ev") \
    HOOKED(tracing_destroy, "_ZN4node7tracing5AgentD1Ev" \
        OR "_ZN4node7tracing18LegacyTracingAgentD1Ev") \
    HOOKED(tracing_connect, "_ZN4node7tracing5Agent9AddClientERKSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS8_ESaIS8_EESt10unique_ptrINS0_16AsyncTraceWriterESt14default_deleteISG_EENS1_22UseDefaultCategoryModeE" \
        OR "_ZN4node7tracing18LegacyTracingAgent9AddClientERKSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS8_ESaIS8_EESt10unique_ptrINS0_16AsyncTraceWriterESt14default_deleteISG_EENS1_22UseDefaultCategoryModeE") \
    HOOKED(tracing_disconnect, "_ZN4node7tracing5Agent10DisconnectEi" \
        OR "_ZN4node7tracing18LegacyTracingAgent10DisconnectEi") \
    HOOKED(tracing_enable, "_ZN4node7tracing5Agent6EnableEiRKSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS8_ESaIS8_EE" \
        OR "_ZN4node7tracing18LegacyTracingAgent6EnableEiRKSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS8_ESaIS8_EE") \
    HOOKED(tracing_disable, "_ZN4node7tracing5Agent7DisableEiRKSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS8_ESaIS8_EE" \
        OR "_ZN4node7tracing18LegacyTracingAgent7DisableEiRKSt3setINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt4lessIS8_ESaIS8_EE") \
    HOOKED(trace, "_ZN2v88platform7tracing17TracingController13AddTraceEventEcPKhPKcS6_mmiPS6_S4_PKmPSt10unique_ptrINS_24ConvertableToTraceFormatESt14default_deleteISB_EEj") \
    HOOKED(trace_at_time, "_ZN2v88platform7tracing17TracingController26AddTraceEventWithTimestampEcPKhPKcS6_mmiPS6_S4_PKmPSt10unique_ptrINS_24ConvertableToTraceFormatESt14default_deleteISB_EEjl") \
    HOOKED(trace_duration, "_ZN2v88platform7tracing17TracingController24UpdateTraceEventDurationEPKhPKcm") \
    HOOKED(trace_metadata, "_ZN4node7tracing17TracingController16AddMetadataEventEPKhPKciPS5_S3_PKmPSt10unique_ptrIN2v824ConvertableToTraceFormatESt14default_deleteISB_EEj") \
    HOOKED(write_trace, "_ZN4node7tracing15NodeTraceWriter16AppendTraceEventEPN2v88platform7tracing11TraceObjectE") \
    HOOKED(trace_to_inspector, "_ZN4node9inspector8protocol12TracingAgent5startESt10unique_ptrINS1_11NodeTracing11TraceConfigESt14default_deleteIS5_EE") \
    HOOKED(uv_fs_write, "uv_fs_write") \
    /* Node: addons and Workers */ \
    HOOKED(load_addon, "_ZN4node7binding6DLOpenERKN2v820FunctionCallbackInfoINS1_5ValueEEE") \
    HOOKED(call_addon, "_ZN6v8impl12_GLOBAL__N_123FunctionCallbackWrapper6InvokeERKN2v820FunctionCallbackInfoINS2_5ValueEEE") \
    HOOKED(create_addon_work, "napi_create_async_work") \
    HOOKED(delete_addon_work, "napi_delete_async_work") \
    HOOKED(run_worker, "_ZN4node6worker6Worker3RunEv", .optional = true) \
    HOOKED(stop_environment, "_ZN4node11Environment7ExitEnvENS_9StopFlags5FlagsE") \
    HOOKED(worker_out_of_memory, "_ZN4node6worker6Worker13NearHeapLimitEPvmm") \
    HOOKED(watch_heap_limit, "_ZN2v87Isolate24AddNearHeapLimitCallbackEPFmPvmmES1_") \
    HOOKED(script_timed_out, "_ZN4node8Watchdog5TimerEP10uv_timer_s") \
    HOOKED(interrupt_javascript, "_ZN4node11Environment22RequestInterruptFromV8Ev") \
    HOOKED(before_exit, "_ZN4node21EmitProcessBeforeExitEPNS_11EnvironmentE") \
    HOOKED(flush_tasks, "_ZN4node22PerIsolatePlatformData28FlushForegroundTasksInternalEv") \
    HOOKED(request_termination, "_ZN2v87Isolate18TerminateExecutionEv") \
    HOOKED(throw_termination, "_ZN2v88internal7Isolate18TerminateExecutionEv") \
    HOOKED(check_native_stack, "_ZN2v88internal15StackLimitCheck40HandleStackOverflowAndTerminationRequestEv") \
    HOOKED(take_termination_request, "_ZN2v88internal10StackGuard21HasTerminationRequestEv") \
    HOOKED(isolate_dispose, "_ZN2v87Isolate7DisposeEv") \
    HOOKED(isolate_deinitialize, "_ZN2v87Isolate12DeinitializeEv", .since = 24) \
    /* V8: Atomics */ \
    HOOKED(atomics_load, "Builtins_AtomicsLoad") \
    HOOKED(atomics_store, "Builtins_AtomicsStore") \
    HOOKED(atomics_add, "Builtins_AtomicsAdd") \
    HOOKED(atomics_sub, "Builtins_AtomicsSub") \
    HOOKED(atomics_and, "Builtins_AtomicsAnd") \
    HOOKED(atomics_or, "Builtins_AtomicsOr") \
    HOOKED(atomics_xor, "Builtins_AtomicsXor") \
    HOOKED(atomics_exchange, "Builtins_AtomicsExchange") \
    HOOKED(atomics_compare_exchange, "Builtins_AtomicsCompareExchange") \
    HOOKED(atomics_wait32, "_ZN2v88internal14FutexEmulation8WaitJs32EPNS0_7IsolateENS1_8WaitModeENS0_6HandleINS0_13JSArrayBufferEEEmid" \
        OR "_ZN2v88internal14FutexEmulation8WaitJs32EPNS0_7IsolateENS1_8WaitModeENS0_12DirectHandleINS0_13JSArrayBufferEEEmid") \
    HOOKED(atomics_wait64, "_ZN2v88internal14FutexEmulation8WaitJs64EPNS0_7IsolateENS1_8WaitModeENS0_6HandleINS0_13JSArrayBufferEEEmld" \
        OR "_ZN2v88internal14FutexEmulation8WaitJs64EPNS0_7IsolateENS1_8WaitModeENS0_12DirectHandleINS0_13JSArrayBufferEEEmld") \
    HOOKED(atomics_notify, "_ZN2v88internal14FutexEmulation4WakeENS0_6HandleINS0_13JSArrayBufferEEEmj" \
        OR "_ZN2v88internal14FutexEmulation4WakeEPvj") \
    HOOKED(wasm_wait32, "_ZN2v88internal14FutexEmulation10WaitWasm32EPNS0_7IsolateENS0_6HandleINS0_13JSArrayBufferEEEmil" \
        OR "_ZN2v88internal14FutexEmulation10WaitWasm32EPNS0_7IsolateENS0_12DirectHandleINS0_13JSArrayBufferEEEmil" \
        OR "_ZN2v88internal14FutexEmulation10WaitWasm32EPNS0_7IsolateEPNS0_12BackingStoreEmil", .optional = true) \
    HOOKED(wasm_wait64, "_ZN2v88internal14FutexEmulation10WaitWasm64EPNS0_7IsolateENS0_6HandleINS0_13JSArrayBufferEEEmll" \
        OR "_ZN2v88internal14FutexEmulation10WaitWasm64EPNS0_7IsolateENS0_12DirectHandleINS0_13JSArrayBufferEEEmll" \
        OR "_ZN2v88internal14FutexEmulation10WaitWasm64EPNS0_7IsolateEPNS0_12BackingStoreEmll", .optional = true) \
    /* V8 and Node: shared memory */ \
    HOOKED(send_shared_buffer, "_ZN4node6worker12_GLOBAL__N_118SerializerDelegate22GetSharedArrayBufferIdEPN2v87IsolateENS3_5LocalINS3_17SharedArrayBufferEEE", .optional = true) \
    HOOKED(receive_shared_buffer, "_ZN4node6worker12_GLOBAL__N_120DeserializerDelegate26GetSharedArrayBufferFromIdEPN2v87IsolateEj", .optional = true) \
    USED(shared_buffer_data, "_ZNK2v817SharedArrayBuffer4DataEv") \
    USED(shared_buffer_size, "_ZNK2v817SharedArrayBuffer10ByteLengthEv") \
    HOOKED(allocate_backing_store, "_ZN2v88internal12BackingStore8AllocateEPNS0_7IsolateEmNS0_10SharedFlagENS0_15InitializedFlagE", .optional = true) \
    HOOKED(free_backing_store, "_ZN2v88internal12BackingStoreD1Ev", .optional = true) \
    USED(backing_store_data, "_ZNK2v812BackingStore4DataEv") \
    /* V8: what it does for itself */ \
    HOOKED(v8_initialize, "_ZN2v82V810InitializeEi") \
    HOOKED(isolate_initialize, "_ZN2v87Isolate10InitializeEPS0_RKNS0_12CreateParamsE") \
    HOOKED(collect_garbage, "_ZN2v88internal4Heap14CollectGarbageENS0_15AllocationSpaceENS0_23GarbageCollectionReasonENS_15GCCallbackFlagsE" \
        OR "_ZN2v88internal4Heap14CollectGarbageENS0_15AllocationSpaceENS0_23GarbageCollectionReasonENS_15GCCallbackFlagsENS0_21PerformHeapLimitCheckENS0_34PerformIneffectiveMarkCompactCheckE") \
    HOOKED(fatal_check, "_Z8V8_FatalPKcz") \
    HOOKED(collect_on_request, "_ZN2v88internal11GCExtension2GCERKNS_20FunctionCallbackInfoINS_5ValueEEE") \
    HOOKED(ticks_now, "_ZN2v84base9TimeTicks3NowEv") \
    HOOKED(ticks_are_fine, "_ZN2v84base9TimeTicks16IsHighResolutionEv") \
    HOOKED(thread_ticks_now, "_ZN2v84base11ThreadTicks3NowEv") \
    HOOKED(time_now, "_ZN2v84base4Time3NowEv") \
    HOOKED(process_id, "_ZN2v84base2OS19GetCurrentProcessIdEv") \
    HOOKED(thread_id, "_ZN2v84base2OS18GetCurrentThreadIdEv") \
    HOOKED(processor_count, "_ZN2v84base7SysInfo18NumberOfProcessorsEv") \
    HOOKED(create_generator, "_ZN2v84base21RandomNumberGeneratorC1Ev") \
    /* Abseil, which V8's locks are made of */ \
    HOOKED(absl_lock_slowly, "_ZN4absl5Mutex8LockSlowEPKNS_6MuHowSEPKNS_9ConditionEi", .since = 24) \
    HOOKED(absl_unlock_slowly, "_ZN4absl5Mutex10UnlockSlowEPNS_15SynchWaitParamsE", .since = 24) \
    HOOKED(absl_condition_wait, "_ZN4absl7CondVar10WaitCommonEPNS_5MutexENS_24synchronization_internal13KernelTimeoutE", .since = 24) \
    HOOKED(absl_condition_signal, "_ZN4absl7CondVar6SignalEv", .since = 24) \
    HOOKED(absl_condition_broadcast, "_ZN4absl7CondVar9SignalAllEv", .since = 24) \
    HOOKED(absl_spin_delay, "AbslInternalSpinLockDelay", .since = 24) \
    HOOKED(absl_spin_wake, "AbslInternalSpinLockWake", .since = 24) \
    HOOKED(absl_yield, "AbslInternalMutexYield", .since = 24) \
    HOOKED(absl_now, "_ZN4absl3NowEv", .since = 24) \
    HOOKED(absl_processor_count, "_ZN4absl13base_internal7NumCPUsEv", .since = 24) \
    /* V8: what the program can observe */ \
    HOOKED(invoke, "_ZN2v88internal12_GLOBAL__N_16InvokeEPNS0_7IsolateERKNS1_12InvokeParamsE") \
    HOOKED(define_field, "Builtins_DefineNamedOwnIC", .until = 20) \
    HOOKED(update_store_cache, "_ZN2v88internal7StoreIC12UpdateCachesEPNS0_14LookupIteratorENS0_6HandleINS0_6ObjectEEENS0_11StoreOriginE", .until = 22) \
    USED(set_cache_state, "_ZN2v88internal2IC20ConfigureVectorStateENS0_16InlineCacheStateENS0_6HandleINS0_6ObjectEEE", .until = 22) \
    HOOKED(date_now, "_ZN2v88internal6JSDate16CurrentTimeValueEPNS0_7IsolateE") \
    HOOKED(refill_random, "_ZN2v88internal10MathRandom11RefillCacheEPNS0_7IsolateEm") \
    HOOKED(generator_bytes, "_ZN2v84base21RandomNumberGenerator9NextBytesEPvm") \
    HOOKED(allocate_uninitialized, "_ZN2v812_GLOBAL__N_120ArrayBufferAllocator21AllocateUninitializedEm") \
    HOOKED(allocate_zeroed, "_ZN2v812_GLOBAL__N_120ArrayBufferAllocator8AllocateEm") \
    HOOKED(heap_statistics, "_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE") \
    HOOKED(heap_space_statistics, "_ZN2v87Isolate22GetHeapSpaceStatisticsEPNS_19HeapSpaceStatisticsEm") \
    HOOKED(heap_code_statistics, "_ZN2v87Isolate32GetHeapCodeAndMetadataStatisticsEPNS_18HeapCodeStatisticsE") \
    HOOKED(cache_version_tag, "_ZN2v814ScriptCompiler20CachedDataVersionTagEv") \
    HOOKED(deserialize_code, "_ZN2v88internal14CodeSerializer11DeserializeEPNS0_7IsolateEPNS0_17AlignedCachedDataENS0_6HandleINS0_6StringEEENS_19ScriptOriginOptionsENS0_11MaybeHandleINS0_6ScriptEEE" \
        OR "_ZN2v88internal14CodeSerializer11DeserializeEPNS0_7IsolateEPNS0_17AlignedCachedDataENS0_6HandleINS0_6StringEEERKNS0_13ScriptDetailsENS0_11MaybeHandleINS0_6ScriptEEE" \
        OR "_ZN2v88internal14CodeSerializer11DeserializeEPNS0_7IsolateEPNS0_17AlignedCachedDataENS0_12DirectHandleINS0_6StringEEERKNS0_13ScriptDetailsENS0_17MaybeDirectHandleINS0_6ScriptEEE") \
    HOOKED(serialize_code, "_ZN2v88internal14CodeSerializer9SerializeEPNS0_7IsolateENS0_6HandleINS0_18SharedFunctionInfoEEE") \
    USED(message_delegate_vtable, "_ZTVN4node6worker12_GLOBAL__N_118SerializerDelegateE") \
    HOOKED(serialize_value, "_ZN2v815ValueSerializer10WriteValueENS_5LocalINS_7ContextEEENS1_INS_5ValueEEE") \
    HOOKED(serialize_host_object, "_ZN2v88internal15ValueSerializer15WriteHostObjectENS0_6HandleINS0_8JSObjectEEE" \
        OR "_ZN2v88internal15ValueSerializer15WriteHostObjectENS0_12DirectHandleINS0_8JSObjectEEE") \
    USED(serialize_bytes, "_ZN2v815ValueSerializer13WriteRawBytesEPKvm") \
    HOOKED(full_collection, "_ZN2v88internal20MarkCompactCollector14CollectGarbageEv") \
    USED(finalizer_task_vtable, "_ZTVN2v88internal31FinalizationRegistryCleanupTaskE") \
    USED(forget_cell_token, "_ZN2v88internal22JSFinalizationRegistry32RemoveCellFromUnregisterTokenMapEPNS0_7IsolateEmm" \
        OR "_ZN2v88internal22JSFinalizationRegistry32RemoveCellFromUnregisterTokenMapEPNS0_7IsolateENS0_6TaggedINS0_8WeakCellEEE") \
    HOOKED(settle_wasm_promise, "_ZN2v88internal38DefaultWasmAsyncResolvePromiseCallbackEPNS_7IsolateENS_5LocalINS_7ContextEEENS3_INS_7Promise8ResolverEEENS3_INS_5ValueEEENS_16WasmAsyncSuccessE") \
    USED(async_gc_vtable, "_ZTVN2v88internal12_GLOBAL__N_17AsyncGCE") \
    HOOKED(weak_ref_create, "Builtins_WeakRefConstructor") \
    HOOKED(weak_ref_deref, "Builtins_WeakRefDeref") \
    HOOKED(registry_register, "Builtins_FinalizationRegistryRegister") \
    USED(builtin_adaptor, "Builtins_AdaptorWithBuiltinExitFrame" \
        OR "Builtins_AdaptorWithBuiltinExitFrame0") \
    /* V8: handles, calls and flags */ \
    USED(current_isolate, "_ZN2v87Isolate13TryGetCurrentEv") \
    USED(open_handle_scope, "_ZN2v811HandleScopeC1EPNS_7IsolateE", .until = 24) \
    USED(close_handle_scope, "_ZN2v811HandleScopeD1Ev", .until = 24) \
    USED(create_handle, "_ZN2v811HandleScope12CreateHandleEPNS_8internal7IsolateEm", .until = 24) \
    USED(extend_handles, "_ZN2v811HandleScope6ExtendEPNS_7IsolateE", .since = 26) \
    USED(shrink_handles, "_ZN2v811HandleScope16DeleteExtensionsEPNS_7IsolateE", .since = 26) \
    USED(collect_all_garbage, "_ZN2v87Isolate21LowMemoryNotificationEv") \
    USED(create_global, "_ZN2v812api_internal18GlobalizeReferenceEPNS_8internal7IsolateEPm" \
        OR "_ZN2v812api_internal18GlobalizeReferenceEPNS_8internal7IsolateEm") \
    USED(dispose_global, "_ZN2v812api_internal13DisposeGlobalEPm") \
    USED(weaken_global, "_ZN2v812api_internal8MakeWeakEPPm") \
    USED(call_function, "_ZN2v88internal9Execution4CallEPNS0_7IsolateENS0_6HandleINS0_6ObjectEEES6_iPS6_" \
        OR "_ZN2v88internal9Execution4CallEPNS0_7IsolateENS0_12DirectHandleINS0_6ObjectEEES6_NS_4base6VectorIKS6_EE") \
    USED(construct, "_ZN2v88internal9Execution3NewEPNS0_7IsolateENS0_6HandleINS0_6ObjectEEES6_iPS6_" \
        OR "_ZN2v88internal9Execution3NewEPNS0_7IsolateENS0_12DirectHandleINS0_6ObjectEEES6_NS_4base6VectorIKS6_EE") \
    USED(call_from_outside, "_ZN2v88Function4CallENS_5LocalINS_7ContextEEENS1_INS_5ValueEEEiPS5_") \
    USED(is_truthy, "_ZNK2v85Value12BooleanValueEPNS_7IsolateE") \
    USED(reset_dates, "_ZN2v87Isolate39DateTimeConfigurationChangeNotificationENS0_17TimeZoneDetectionE") \
    USED(current_context, "_ZN2v87Isolate17GetCurrentContextEv") \
    USED(exit_isolate, "_ZN2v87Isolate4ExitEv") \
    USED(make_object, "_ZN2v86Object3NewEPNS_7IsolateE") \
    USED(make_string, "_ZN2v86String11NewFromUtf8EPNS_7IsolateEPKcNS_13NewStringTypeEi") \
    USED(utf8_length, "_ZNK2v86String10Utf8LengthEPNS_7IsolateE" \
        OR "_ZNK2v86String12Utf8LengthV2EPNS_7IsolateE") \
    USED(string_length, "_ZNK2v86String6LengthEv") \
    USED(set_flags, "_ZN2v82V818SetFlagsFromStringEPKc") \
    USED(flag_hash, "_ZN2v88internal12_GLOBAL__N_1L9flag_hashE" \
        OR "_ZN2v88internalL9flag_hashE" \
        OR "_ZN2v88internalL9flag_hashE.0") \
    USED(flag_values, "_ZN2v88internal8v8_flagsE") \
    /* V8: counting and stopping */ \
    HOOKED(count_block, "Builtins_IncBlockCounter") \
    USED(count_in_interpreter, "Builtins_IncBlockCounterHandler") \
    USED(count_in_interpreter_widest, "Builtins_IncBlockCounterExtraWideHandler") \
    USED(set_stack_limit, "_ZN2v87Isolate13SetStackLimitEm") \
    USED(c_entry, "Builtins_CEntry_Return1_ArgvOnStack_NoBuiltinExit") \
    HOOKED(select_coverage, "_ZN2v85debug8Coverage10SelectModeEPNS_7IsolateENS0_12CoverageModeE") \
    USED(request_interrupt, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_") \
    USED(deoptimize_all, "_ZN2v88internal11Deoptimizer13DeoptimizeAllEPNS0_7IsolateE") \
    HOOKED(watch_calls, "_ZN2v85debug26SetBreakOnNextFunctionCallEPNS_7IsolateE") \
    USED(unwatch_calls, "_ZN2v85debug28ClearBreakOnNextFunctionCallEPNS_7IsolateE") \
    HOOKED(on_function_call, "_ZN2v88internal27Runtime_DebugOnFunctionCallEiPmPNS0_7IsolateE") \
    HOOKED(debug_break, "_ZN2v88internal5Debug5BreakEPNS0_15JavaScriptFrameENS0_6HandleINS0_10JSFunctionEEE" \
        OR "_ZN2v88internal5Debug5BreakEPNS0_15JavaScriptFrameENS0_12DirectHandleINS0_10JSFunctionEEE") \
    HOOKED(debugger_statement, "_ZN2v88internal31Runtime_HandleDebuggerStatementEiPmPNS0_7IsolateE") \
    HOOKED(on_exception, "_ZN2v88internal5Debug11OnExceptionENS0_6HandleINS0_6ObjectEEES4_NS_5debug13ExceptionTypeE" \
        OR "_ZN2v88internal5Debug11OnExceptionENS0_6HandleINS0_6ObjectEEENS0_11MaybeHandleINS0_9JSPromiseEEENS_5debug13ExceptionTypeE" \
        OR "_ZN2v88internal5Debug11OnExceptionENS0_12DirectHandleINS0_6ObjectEEENS0_17MaybeDirectHandleINS0_9JSPromiseEEENS_5debug13ExceptionTypeE") \
    HOOKED(is_blackboxed, "_ZN2v88internal5Debug12IsBlackboxedENS0_6HandleINS0_18SharedFunctionInfoEEE" \
        OR "_ZN2v88internal5Debug12IsBlackboxedENS0_12DirectHandleINS0_18SharedFunctionInfoEEE") \
    HOOKED(check_breakpoint, "_ZN2v88internal5Debug15CheckBreakPointENS0_6HandleINS0_10BreakPointEEEb" \
        OR "_ZN2v88internal5Debug15CheckBreakPointENS0_12DirectHandleINS0_10BreakPointEEEb") \
    HOOKED(evaluate_in_frame, "_ZN2v88internal13DebugEvaluate5LocalEPNS0_7IsolateENS0_12StackFrameIdEiNS0_6HandleINS0_6StringEEEb" \
        OR "_ZN2v88internal13DebugEvaluate5LocalEPNS0_7IsolateENS0_12StackFrameIdEiNS0_12DirectHandleINS0_6StringEEEb") \
    HOOKED(forbid_effects, "_ZN2v88internal5Debug24StartSideEffectCheckModeEv") \
    HOOKED(allow_effects, "_ZN2v88internal5Debug23StopSideEffectCheckModeEv") \
    HOOKED(repatch_functions, "_ZN2v88internal5Debug32UpdateDebugInfosForExecutionModeEv") \
    USED(throw_anything, "_ZN2v88internal7Isolate21ThrowIllegalOperationEv") \
    USED(make_number, "_ZN2v86Number3NewEPNS_7IsolateEd") \
    USED(flood, "_ZN2v88internal5Debug16FloodWithOneShotENS0_6HandleINS0_18SharedFunctionInfoEEEb") \
    USED(is_native, "_ZN2v88internal5Debug15CanBreakAtEntryENS0_6HandleINS0_18SharedFunctionInfoEEE" \
        OR "_ZN2v88internal5Debug15CanBreakAtEntryENS0_12DirectHandleINS0_18SharedFunctionInfoEEE") \
    USED(clear_stepping, "_ZN2v88internal5Debug13ClearSteppingEv") \
    HOOKED(break_on_exception, "_ZN2v88internal5Debug22ChangeBreakOnExceptionENS0_18ExceptionBreakTypeEb") \
    /* V8: reading the stack */ \
    USED(frames_begin, "_ZN2v88internal18StackFrameIteratorC1EPNS0_7IsolateE") \
    USED(frames_advance, "_ZN2v88internal28JavaScriptStackFrameIterator7AdvanceEv") \
    USED(frame_functions, "_ZNK2v88internal15JavaScriptFrame12GetFunctionsEPSt6vectorINS0_6HandleINS0_18SharedFunctionInfoEEESaIS5_EE") \
    USED(summarize_frame, "_ZN2v88internal12FrameSummary3GetEPKNS0_11CommonFrameEi") \
    USED(summary_source, "_ZNK2v88internal12FrameSummary14SourcePositionEv") \
    USED(summary_script, "_ZNK2v88internal12FrameSummary6scriptEv") \
    USED(interpreter_entry, "Builtins_InterpreterEntryTrampoline") \
    USED(script_id, "_ZNK2v85debug6Script2IdEv") \
    USED(stack_frame_script_id, "_ZNK2v810StackFrame11GetScriptIdEv") \
    USED(summary_offset, "_ZNK2v88internal12FrameSummary11code_offsetEv") \
    USED(summary_statement, "_ZNK2v88internal12FrameSummary23SourceStatementPositionEv") \
    USED(function_start, "_ZNK2v88internal18SharedFunctionInfo13StartPositionEv") \
    USED(function_end, "_ZNK2v88internal18SharedFunctionInfo11EndPositionEv") \
    USED(debug_info_of, "_ZN2v88internal5Debug20GetOrCreateDebugInfoENS0_6HandleINS0_18SharedFunctionInfoEEE" \
        OR "_ZN2v88internal5Debug20GetOrCreateDebugInfoENS0_12DirectHandleINS0_18SharedFunctionInfoEEE") \
    USED(break_location, "_ZN2v88internal13BreakLocation9FromFrameENS0_6HandleINS0_9DebugInfoEEEPNS0_15JavaScriptFrameE") \
    USED(capture_stack, "_ZN2v810StackTrace17CurrentStackTraceEPNS_7IsolateEiNS0_17StackTraceOptionsE") \
    USED(stack_size, "_ZNK2v810StackTrace13GetFrameCountEv") \
    USED(stack_frame, "_ZNK2v810StackTrace8GetFrameEPNS_7IsolateEj") \
    USED(stack_frame_function, "_ZNK2v810StackFrame15GetFunctionNameEv") \
    USED(stack_frame_script, "_ZNK2v810StackFrame24GetScriptNameOrSourceURLEv") \
    USED(stack_frame_location, "_ZNK2v810StackFrame11GetLocationEv") \
    USED(write_utf8, "_ZNK2v86String9WriteUtf8EPNS_7IsolateEPciPii", .until = 24) \
    USED(write_utf8_sized, "_ZNK2v86String11WriteUtf8V2EPNS_7IsolateEPcmiPm", .since = 26) \
    /* V8: breakpoints, tasks and failures */ \
    HOOKED(after_compile, "_ZN2v88internal5Debug14OnAfterCompileENS0_6HandleINS0_6ScriptEEE" \
        OR "_ZN2v88internal5Debug14OnAfterCompileENS0_12DirectHandleINS0_6ScriptEEE") \
    HOOKED(break_in_script, "_ZN2v88internal5Debug22SetBreakPointForScriptENS0_6HandleINS0_6ScriptEEENS2_INS0_6StringEEEPiS7_" \
        OR "_ZN2v88internal5Debug22SetBreakPointForScriptENS0_6HandleINS0_6ScriptEEENS0_12DirectHandleINS0_6StringEEEPiS8_") \
    HOOKED(break_for_agent, "_ZN12v8_inspector19V8DebuggerAgentImpl17setBreakpointImplERKNS_8String16ES3_S3_ii") \
    HOOKED(break_in_function, "_ZN2v88internal9DebugInfo13SetBreakPointEPNS0_7IsolateENS0_6HandleIS1_EEiNS4_INS0_10BreakPointEEE" \
        OR "_ZN2v88internal9DebugInfo13SetBreakPointEPNS0_7IsolateENS0_12DirectHandleIS1_EEiNS4_INS0_10BreakPointEEE") \
    HOOKED(set_task_delegate, "_ZN2v85debug21SetAsyncEventDelegateEPNS_7IsolateEPNS0_18AsyncEventDelegateE") \
    HOOKED(suspend_at_await, "_ZN2v88internal35Runtime_DebugAsyncFunctionSuspendedEiPmPNS0_7IsolateE") \
    HOOKED(set_promise_hooks, "_ZN2v87Context15SetPromiseHooksENS_5LocalINS_8FunctionEEES3_S3_S3_") \
    USED(make_function, "_ZN2v88Function3NewENS_5LocalINS_7ContextEEEPFvRKNS_20FunctionCallbackInfoINS_5ValueEEEENS1_IS5_EEiNS_19ConstructorBehaviorENS_14SideEffectTypeE" \
        OR "_ZN2v88Function3NewENS_5LocalINS_7ContextEEEPFvRKNS_20FunctionCallbackInfoINS_5ValueEEEENS1_INS_4DataEEEiNS_19ConstructorBehaviorENS_14SideEffectTypeE") \
    HOOKED(queue_microtask, "_ZN2v88internal14MicrotaskQueue16EnqueueMicrotaskEPNS_7IsolateENS_5LocalINS_8FunctionEEE") \
    USED(queue_native_microtask, "_ZN2v88internal14MicrotaskQueue16EnqueueMicrotaskEPNS_7IsolateEPFvPvES4_") \
    HOOKED(report_uncaught, "_ZN4node9inspector5Agent23ReportUncaughtExceptionEN2v85LocalINS2_5ValueEEENS3_INS2_7MessageEEE") \
    USED(evaluate_globally, "_ZN2v85debug14EvaluateGlobalEPNS_7IsolateENS_5LocalINS_6StringEEENS0_18EvaluateGlobalModeEb") \
    /* V8: probes in test runners. Without these, tests are not seen. */ \
    HOOKED(compile_function, "_ZN2v88internal8Compiler7CompileEPNS0_7IsolateENS0_6HandleINS0_18SharedFunctionInfoEEENS1_18ClearExceptionFlagEPNS0_15IsCompiledScopeENS0_21CreateSourcePositionsE", .optional = true) \
    HOOKED(set_debug_delegate, "_ZN2v85debug16SetDebugDelegateEPNS_7IsolateEPNS0_13DebugDelegateE", .optional = true) \
    HOOKED(capture_error_stack, "_ZN2v88internal7Isolate23CaptureAndSetErrorStackENS0_6HandleINS0_8JSObjectEEENS0_13FrameSkipModeENS2_INS0_6ObjectEEE" \
        OR "_ZN2v88internal7Isolate23CaptureAndSetErrorStackENS0_12DirectHandleINS0_8JSObjectEEENS0_13FrameSkipModeENS0_6HandleINS0_6ObjectEEE", .optional = true) \
    USED(break_at_function, "_ZN2v88internal5Debug24SetBreakpointForFunctionENS0_6HandleINS0_18SharedFunctionInfoEEENS2_INS0_6StringEEEPiNS1_14BreakPointKindE" \
        OR "_ZN2v88internal5Debug24SetBreakpointForFunctionENS0_6HandleINS0_18SharedFunctionInfoEEENS0_12DirectHandleINS0_6StringEEEPiNS1_14BreakPointKindE", .optional = true) \
    USED(remove_breakpoint, "_ZN2v88internal5Debug16RemoveBreakpointEi", .optional = true) \
    USED(functions_begin, "_ZN2v88internal18SharedFunctionInfo14ScriptIteratorC1EPNS0_7IsolateENS0_6ScriptE" \
        OR "_ZN2v88internal18SharedFunctionInfo14ScriptIteratorC1EPNS0_7IsolateENS0_6TaggedINS0_6ScriptEEE", .optional = true) \
    USED(functions_next, "_ZN2v88internal18SharedFunctionInfo14ScriptIterator4NextEv", .optional = true) \
    USED(function_script_name, "_ZN2v813UnboundScript13GetScriptNameEv", .optional = true) \
    USED(data_property, "_ZN2v88internal10JSReceiver15GetDataPropertyEPNS0_7IsolateENS0_6HandleIS1_EENS4_INS0_4NameEEE" \
        OR "_ZN2v88internal10JSReceiver15GetDataPropertyEPNS0_7IsolateENS0_12DirectHandleIS1_EENS4_INS0_4NameEEE", .optional = true) \
    USED(prototype_of, "_ZN2v86Object12GetPrototypeEv" OR "_ZN2v86Object14GetPrototypeV2Ev", .optional = true) \
    USED(scopes_of_function, "_ZN2v85debug13ScopeIterator17CreateForFunctionEPNS_7IsolateENS_5LocalINS_8FunctionEEE", .optional = true) \
    USED(scopes_delete, "_ZN2v88internal18DebugScopeIteratorD0Ev", .optional = true) \
    USED(private_name, "_ZN2v87Private6ForApiEPNS_7IsolateENS_5LocalINS_6StringEEE", .optional = true) \
    USED(set_private, "_ZN2v86Object10SetPrivateENS_5LocalINS_7ContextEEENS1_INS_7PrivateEEENS1_INS_5ValueEEE", .optional = true) \
    USED(stack_frame_file, "_ZNK2v810StackFrame13GetScriptNameEv", .optional = true) \
    USED(stack_frame_map_url, "_ZNK2v810StackFrame25GetScriptSourceMappingURLEv", .optional = true) \
    /* V8: watching a value */ \
    HOOKED(set_up_heap, "_ZN2v88internal4Heap5SetUpEPNS0_9LocalHeapE") \
    USED(add_allocation_tracker, "_ZN2v88internal4Heap30AddHeapObjectAllocationTrackerEPNS0_27HeapObjectAllocationTrackerE") \
    USED(remove_allocation_tracker, "_ZN2v88internal4Heap33RemoveHeapObjectAllocationTrackerEPNS0_27HeapObjectAllocationTrackerE") \
    USED(identity_hash, "_ZN2v86Object15GetIdentityHashEv") \
    USED(same_value, "_ZN2v88internal6Object13SameValueZeroES1_" \
        OR "_ZN2v88internal6Object13SameValueZeroENS0_6TaggedIS1_EES3_") \
    USED(is_object, "_ZNK2v85Value8IsObjectEv") \
    USED(is_proxy, "_ZNK2v85Value7IsProxyEv") \
    USED(is_array, "_ZNK2v85Value7IsArrayEv") \
    USED(is_typed_array, "_ZNK2v85Value12IsTypedArrayEv") \
    USED(is_map, "_ZNK2v85Value5IsMapEv") \
    USED(is_set, "_ZNK2v85Value5IsSetEv") \
    USED(inspect_frame, "_ZN2v88internal14FrameInspectorC1EPNS0_11CommonFrameEiPNS0_7IsolateE") \
    USED(frame_context, "_ZN2v88internal14FrameInspector10GetContextEv") \
    USED(scopes_begin, "_ZN2v88internal18DebugScopeIteratorC1EPNS0_7IsolateEPNS0_14FrameInspectorE") \
    USED(scopes_done, "_ZN2v88internal18DebugScopeIterator4DoneEv") \
    USED(scopes_advance, "_ZN2v88internal18DebugScopeIterator7AdvanceEv") \
    USED(scope_type, "_ZN2v88internal18DebugScopeIterator7GetTypeEv") \
    USED(scope_set, "_ZN2v88internal18DebugScopeIterator16SetVariableValueENS_5LocalINS_6StringEEENS2_INS_5ValueEEE") \
    USED(scope_start, "_ZN2v88internal13ScopeIterator14start_positionEv") \
    USED(scope_end, "_ZN2v88internal13ScopeIterator12end_positionEv") \
    USED(look_up_name, "_ZN2v88internal7Context6LookupENS0_6HandleIS1_EENS2_INS0_6StringEEENS0_18ContextLookupFlagsEPiPNS0_18PropertyAttributesEPNS0_18InitializationFlagEPNS0_12VariableModeEPb") \
    USED(dispatch_table_of, "_ZN2v88internal17ExternalReference34interpreter_dispatch_table_addressEPNS0_7IsolateE", .optional = true) \
    USED(bytecode_name, "_ZN2v88internal11interpreter9Bytecodes8ToStringENS1_8BytecodeE", .optional = true) \
    HOOKED(new_compilation, "_ZN2v88internal11interpreter11Interpreter17NewCompilationJobEPNS0_9ParseInfoEPNS0_15FunctionLiteralENS0_6HandleINS0_6ScriptEEEPNS0_19AccountingAllocatorEPSt6vectorIS6_SaIS6_EEPNS0_12LocalIsolateE", .optional = true) \
    HOOKED(new_position_collection, "_ZN2v88internal11interpreter11Interpreter30NewSourcePositionCollectionJobEPNS0_9ParseInfoEPNS0_15FunctionLiteralENS0_6HandleINS0_13BytecodeArrayEEEPNS0_19AccountingAllocatorEPNS0_12LocalIsolateE", .optional = true) \
    HOOKED(emit_bytecode, "_ZN2v88internal11interpreter19BytecodeArrayWriter5WriteEPNS1_12BytecodeNodeE", .optional = true) \
    HOOKED(emit_jump, "_ZN2v88internal11interpreter19BytecodeArrayWriter9WriteJumpEPNS1_12BytecodeNodeEPNS1_13BytecodeLabelE", .optional = true) \
    HOOKED(emit_loop_jump, "_ZN2v88internal11interpreter19BytecodeArrayWriter13WriteJumpLoopEPNS1_12BytecodeNodeEPNS1_18BytecodeLoopHeaderE", .optional = true) \
    USED(ensure_bytecode, "_ZN2v88internal18SharedFunctionInfo28EnsureBytecodeArrayAvailableEPNS0_7IsolateENS0_6HandleIS1_EEPNS0_15IsCompiledScopeENS0_21CreateSourcePositionsE", .optional = true) \
    HOOKED(execute_module, "_ZN2v88internal16SourceTextModule13ExecuteModuleEPNS0_7IsolateENS0_6HandleIS1_EE" \
        OR "_ZN2v88internal16SourceTextModule13ExecuteModuleEPNS0_7IsolateENS0_6HandleIS1_EEPNS0_11MaybeHandleINS0_6ObjectEEE" \
        OR "_ZN2v88internal16SourceTextModule13ExecuteModuleEPNS0_7IsolateENS0_12DirectHandleIS1_EEPNS0_17MaybeDirectHandleINS0_6ObjectEEE", .optional = true) \
    HOOKED(execute_async_module, "_ZN2v88internal16SourceTextModule23InnerExecuteAsyncModuleEPNS0_7IsolateENS0_6HandleIS1_EENS4_INS0_9JSPromiseEEE" \
        OR "_ZN2v88internal16SourceTextModule23InnerExecuteAsyncModuleEPNS0_7IsolateENS0_12DirectHandleIS1_EENS4_INS0_9JSPromiseEEE", .optional = true) \
    USED(module_script, "_ZNK2v86Module8ScriptIdEv") \
    USED(module_cell, "_ZN2v88internal16SourceTextModule7GetCellEi") \
    /* V8: the inspector */ \
    USED(get_inspector, "_ZN2v85debug12GetInspectorEPNS_7IsolateE") \
    HOOKED(inspector_connect, "_ZN12v8_inspector15V8InspectorImpl7connectEiPNS_11V8Inspector7ChannelENS_10StringViewENS1_16ClientTrustLevelENS1_17SessionPauseStateE") \
    HOOKED(destroy_session, "_ZN12v8_inspector22V8InspectorSessionImplD0Ev") \
    HOOKED(destroy_inspector, "_ZN12v8_inspector15V8InspectorImplD1Ev") \
    HOOKED(let_script_go, "_ZN12v8_inspector12_GLOBAL__N_112ActualScript8MakeWeakEv" \
        OR "_ZN12v8_inspector16V8DebuggerScript8MakeWeakEv") \
    HOOKED(inspector_dispatch, "_ZN12v8_inspector22V8InspectorSessionImpl23dispatchProtocolMessageENS_10StringViewE") \
    HOOKED(pause_at_assert, "_ZN12v8_inspector10V8Debugger20breakProgramOnAssertEi") \
    HOOKED(user_hides_script, "_ZN12v8_inspector10V8Debugger20IsFunctionBlackboxedEN2v85LocalINS1_5debug6ScriptEEERKNS3_8LocationES8_") \
    USED(script_name, "_ZNK2v85debug6Script4NameEv") \
    HOOKED(inspector_random, "_ZN2v85debug18GetNextRandomInt64EPNS_7IsolateE") \
    HOOKED(find_remote_object, "_ZNK12v8_inspector14InjectedScript10findObjectERKNS_14RemoteObjectIdEPN2v85LocalINS4_5ValueEEE") \
    HOOKED(scopes_of_frame, "_ZNK2v88internal23DebugStackTraceIterator16GetScopeIteratorEv") \
    HOOKED(scope_object, "_ZN2v88internal18DebugScopeIterator9GetObjectEv") \
    USED(paused_frame, "_ZN2v85debug18StackTraceIterator6CreateEPNS_7IsolateEi") \
    HOOKED(describe_pause, "_ZN12v8_inspector19V8DebuggerAgentImpl8didPauseEiN2v85LocalINS1_5ValueEEERKSt6vectorIiSaIiEENS1_5debug13ExceptionTypeEbNS1_4base7EnumSetINSA_11BreakReasonEiEE") \
    /* V8: the console, and source maps */ \
    HOOKED(console_call, "_ZN4node9inspector12_GLOBAL__N_120InspectorConsoleCallERKN2v820FunctionCallbackInfoINS2_5ValueEEE") \
    HOOKED(bind_script, "_ZN2v813UnboundScript20BindToCurrentContextEv") \
    USED(global_object, "_ZN2v87Context6GlobalEv") \
    USED(embedder_field_count, "_ZN2v87Context29GetNumberOfEmbedderDataFieldsEv") \
    USED(embedder_field, "_ZN2v87Context19SlowGetEmbedderDataEi") \
    USED(scripts_begin, "_ZN2v88internal6Script8IteratorC1EPNS0_7IsolateE", .optional = true) \
    USED(scripts_next, "_ZN2v88internal6Script8Iterator4NextEv", .optional = true) \
    USED(copy_view, "_ZN2v815ArrayBufferView12CopyContentsEPvm") \
    USED(function_name, "_ZNK2v88Function7GetNameEv") \
    USED(wrap_object, "_ZN12v8_inspector22V8InspectorSessionImpl10wrapObjectEN2v85LocalINS1_7ContextEEENS2_INS1_5ValueEEENS_10StringViewEb") \
    USED(release_objects, "_ZN12v8_inspector22V8InspectorSessionImpl18releaseObjectGroupENS_10StringViewE") \
    USED(cbor_to_json, "_ZN8v8_crdtp4json17ConvertCBORToJSONENS_4spanIhEEPSt6vectorIhSaIhEE" \
        OR "_ZN8v8_crdtp4json17ConvertCBORToJSONESt4spanIKhLm18446744073709551615EEPSt6vectorIhSaIhEE") \
    HOOKED(api_set_has, "_ZN2v83Set3HasENS_5LocalINS_7ContextEEENS1_INS_5ValueEEE") \
    HOOKED(api_set_add, "_ZN2v83Set3AddENS_5LocalINS_7ContextEEENS1_INS_5ValueEEE") \
    USED(forbid_javascript, "_ZN2v87Isolate32DisallowJavascriptExecutionScopeC1EPS0_NS1_9OnFailureE") \
    USED(allow_javascript, "_ZN2v87Isolate32DisallowJavascriptExecutionScopeD1Ev") \
    USED(begin_catching, "_ZN2v88TryCatchC1EPNS_7IsolateE") \
    USED(capture_messages, "_ZN2v88TryCatch17SetCaptureMessageEb") \
    USED(end_catching, "_ZN2v88TryCatchD1Ev") \
    USED(script_map_url, "_ZNK2v85debug6Script16SourceMappingURLEv") \
    /* V8: previews of values */ \
    USED(own_names, "_ZN2v86Object19GetOwnPropertyNamesENS_5LocalINS_7ContextEEENS_14PropertyFilterENS_17KeyConversionModeE") \
    USED(own_descriptor, "_ZN2v86Object24GetOwnPropertyDescriptorENS_5LocalINS_7ContextEEENS1_INS_4NameEEE") \
    USED(get_by_key, "_ZN2v86Object3GetENS_5LocalINS_7ContextEEENS1_INS_5ValueEEE") \
    USED(get_by_index, "_ZN2v86Object3GetENS_5LocalINS_7ContextEEEj") \
    USED(constructor_name, "_ZN2v86Object18GetConstructorNameEv") \
    USED(preview_entries, "_ZN2v86Object14PreviewEntriesEPb") \
    USED(detail_string, "_ZNK2v85Value14ToDetailStringENS_5LocalINS_7ContextEEE") \
    USED(is_function, "_ZNK2v85Value10IsFunctionEv") \
    USED(is_error, "_ZNK2v85Value13IsNativeErrorEv") \
    USED(is_promise, "_ZNK2v85Value9IsPromiseEv") \
    USED(is_date, "_ZNK2v85Value6IsDateEv") \
    USED(is_regexp, "_ZNK2v85Value8IsRegExpEv") \
    USED(is_bigint, "_ZNK2v85Value8IsBigIntEv") \
    USED(is_symbol, "_ZNK2v85Value8IsSymbolEv") \
    USED(array_length, "_ZNK2v85Array6LengthEv") \
    USED(typed_array_length, "_ZN2v810TypedArray6LengthEv") \
    USED(set_isolate_promise_hook, "_ZN2v87Isolate14SetPromiseHookEPFvNS_15PromiseHookTypeENS_5LocalINS_7PromiseEEENS2_INS_5ValueEEEE") \
    USED(promise_state, "_ZN2v87Promise5StateEv") \
    USED(promise_result, "_ZN2v87Promise6ResultEv") \
    USED(date_text, "_ZNK2v84Date11ToISOStringEv") \
    USED(regexp_source, "_ZNK2v86RegExp9GetSourceEv") \
    USED(call_for_debugger, "_ZN2v85debug14CallFunctionOnENS_5LocalINS_7ContextEEENS1_INS_8FunctionEEENS1_INS_5ValueEEEiPS7_b" OR "_ZN2v85debug14CallFunctionOnENS_5LocalINS_7ContextEEENS1_INS_8FunctionEEENS1_INS_5ValueEEEiPNS_6GlobalIS6_EEb" OR "_ZN2v85debug14CallFunctionOnENS_5LocalINS_7ContextEEENS1_INS_8FunctionEEENS1_INS_5ValueEEENS_4base6VectorIS7_EEb", .optional = true) \
    USED(function_debug_name, "_ZNK2v88Function12GetDebugNameEv") \
    /* V8: queries */ \
    HOOKED(postpone_interrupt, "_ZN2v88internal15InterruptsScope9InterceptENS0_10StackGuard13InterruptFlagE") \
    USED(cancel_termination, "_ZN2v87Isolate24CancelTerminateExecutionEv") \
    USED(function_script, "_ZNK2v88Function8ScriptIdEv") \
    USED(shared_debug_name, "_ZN2v88internal18SharedFunctionInfo9DebugNameEPNS0_7IsolateENS0_6HandleIS1_EE" \
        OR "_ZN2v88internal18SharedFunctionInfo9DebugNameEPNS0_7IsolateENS0_12DirectHandleIS1_EE") \
    USED(script_location, "_ZNK2v85debug6Script17GetSourceLocationEi") \
    USED(returned_value, "_ZN2v88internal5Debug19return_value_handleEv") \
    HOOKED(trigger_uncaught, "_ZN4node6errors24TriggerUncaughtExceptionEPN2v87IsolateENS1_5LocalINS1_5ValueEEENS4_INS1_7MessageEEEb", .optional = true) \
    HOOKED(note_rejection, "_ZN4node21PromiseRejectCallbackEN2v820PromiseRejectMessageE", .optional = true) \
    HOOKED(unwind_stack, "_ZN2v88internal7Isolate20UnwindAndFindHandlerEv") \
    HOOKED(resolve_promise, "_ZN2v88internal22Runtime_ResolvePromiseEiPmPNS0_7IsolateE") \
    HOOKED(reject_promise, "_ZN2v88internal21Runtime_RejectPromiseEiPmPNS0_7IsolateE") \
    USED(sample_stack, "_ZN2v88internal10CpuSampler11SampleStackERKNS_13RegisterStateE") \
    /* V8: tracing values */ \
    HOOKED(maybe_optimize, "_ZN2v88internal14TieringManager18MaybeOptimizeFrameENS0_10JSFunctionENS0_8CodeKindE" \
        OR "_ZN2v88internal14TieringManager18MaybeOptimizeFrameENS0_6TaggedINS0_10JSFunctionEEENS0_8CodeKindE", .optional = true) \
    USED(operand_counts, "_ZN2v88internal11interpreter9Bytecodes13kOperandCountE", .optional = true) \
    USED(operand_types, "_ZN2v88internal11interpreter9Bytecodes13kOperandTypesE", .optional = true) \
    USED(operand_sizes, "_ZN2v88internal11interpreter9Bytecodes13kOperandSizesE", .optional = true) \
    USED(accumulator_uses, "_ZN2v88internal11interpreter9Bytecodes20kImplicitRegisterUseE", .optional = true) \
    USED(runtime_function, "_ZN2v88internal7Runtime13FunctionForIdENS1_10FunctionIdE", .optional = true) \
    USED(intrinsic_function, "_ZN2v88internal11interpreter16IntrinsicsHelper11ToRuntimeIdENS2_11IntrinsicIdE", .optional = true) \
    USED(builtin_name, "_ZN2v88internal8Builtins4nameENS0_7BuiltinE", .optional = true) \
    USED(bytecode_of, "_ZNK2v88internal18SharedFunctionInfo16GetBytecodeArrayINS0_7IsolateEEENS0_13BytecodeArrayEPT_" \
        OR "_ZNK2v88internal18SharedFunctionInfo16GetBytecodeArrayINS0_7IsolateEEENS0_6TaggedINS0_13BytecodeArrayEEEPT_", .optional = true) \
    USED(copy_debug_name, "_ZNK2v88internal18SharedFunctionInfo13DebugNameCStrEv", .optional = true) \
    USED(source_positions_begin, "_ZN2v88internal27SourcePositionTableIteratorC1ENS_4base6VectorIKhEENS1_15IterationFilterENS1_19FunctionEntryFilterE", .optional = true) \
    USED(source_positions_advance, "_ZN2v88internal27SourcePositionTableIterator7AdvanceEv", .optional = true) \
    USED(copy_characters, "_ZN2v88internal6String11WriteToFlatItEEvS1_PT_ii" \
        OR "_ZN2v88internal6String11WriteToFlatItEEvNS0_6TaggedIS1_EEPT_ii" \
        OR "_ZN2v88internal6String11WriteToFlatItEEvNS0_6TaggedIS1_EEPT_jj", .optional = true) \
    USED(bigint_value, "_ZN2v88internal6BigInt7AsInt64EPb", .optional = true) \
    USED(first_context_slot, "_ZNK2v88internal9ScopeInfo19ContextHeaderLengthEv", .optional = true) \
    USED(first_context_name, "_ZNK2v88internal9ScopeInfo22ContextLocalNamesIndexEv", .optional = true) \
    USED(module_variable_count, "_ZNK2v88internal9ScopeInfo19ModuleVariableCountEv", .optional = true) \
    USED(module_variable, "_ZN2v88internal9ScopeInfo14ModuleVariableEiPNS0_6StringEPiPNS0_12VariableModeEPNS0_18InitializationFlagEPNS0_17MaybeAssignedFlagE" \
        OR "_ZN2v88internal9ScopeInfo14ModuleVariableEiPNS0_6TaggedINS0_6StringEEEPiPNS0_12VariableModeEPNS0_18InitializationFlagEPNS0_17MaybeAssignedFlagE", .optional = true) \
    /* The version */ \
    USED(v8_version, "_ZN2v82V810GetVersionEv") \
    USED(uv_version, "uv_version_string") \
    USED(openssl_version, "OpenSSL_version") \
    USED(node_version, "_ZZ21napi_get_node_versionE7version")
// clang-format on

enum node_symbol {
#define X(name, ...) SYMBOL_##name,
    NODE_SYMBOLS(X, X)
#undef X
        SYMBOL_COUNT
};

// The agent knows that it is in Node by this export, node::Start(), before it has a map.
#define NODE_START_SYMBOL "_ZN4node5StartEiPPc"

// The last value of the clock that counts blocks.
#define END_OF_TIME UINT64_MAX

enum { MAX_NODE_MODULES = 6, MODULE_NAME_SIZE = 64 };

// Where each symbol is in one build of Node.
struct node_map {
    struct node_layout layout;
    char modules[MAX_NODE_MODULES][MODULE_NAME_SIZE]; // file names; "" is the executable
    struct patch_site sites[SYMBOL_COUNT];
};
