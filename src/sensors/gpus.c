/* NVIDIA's GPUs. NVML has the sensors, and the CUDA driver says which GPUs the process uses. They
 * number them differently, so they are matched by UUID. A GPU is in use once the process has its
 * primary context, or has run a device scope on it. While none is, all are listed. */
#include "sensors/driver.h"
#include "sensors/nvml.h"
#include "system/loader.h"

/* All return 0 or an error. In the order of the names below. */
static struct {
    const char *(*error_text)(int error);
    int (*start)(void);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **device);
    int (*uuid)(void *device, char *text, unsigned size);
    int (*name)(void *device, char *text, unsigned size);
    int (*memory)(void *device, struct kpi_nvml_memory *memory);
    int (*milliwatts)(void *device, unsigned *milliwatts);
    /* Old drivers lack the rest. */
    int (*millijoules)(void *device, unsigned long long *millijoules);
    int (*fields)(void *device, int count, struct kpi_nvml_field *fields);
    int (*mig_mode)(void *device, unsigned *current, unsigned *pending);
    int (*memory_v2)(void *device, struct kpi_nvml_memory_v2 *memory);
} nvml;

static const char nvml_names[] =
    "nvmlErrorString\0nvmlInit_v2\0nvmlDeviceGetCount_v2\0nvmlDeviceGetHandleByIndex_v2\0"
    "nvmlDeviceGetUUID\0nvmlDeviceGetName\0nvmlDeviceGetMemoryInfo\0nvmlDeviceGetPowerUsage\0"
    "nvmlDeviceGetTotalEnergyConsumption\0nvmlDeviceGetFieldValues\0nvmlDeviceGetMigMode\0"
    "nvmlDeviceGetMemoryInfo_v2\0";

static bool has_failed;

/* These fail harmlessly until the program has called cuInit, and never start a context. */
static struct {
    int (*count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*uuid)(unsigned char *uuid, int device);
    int (*primary_state)(int device, unsigned *flags, int *active);
} cuda;

static const char cuda_names[] =
    "cuDeviceGetCount\0cuDeviceGet\0cuDeviceGetUuid\0cuDevicePrimaryCtxGetState\0";

/* The plain reading is a one-second average on most GPUs from Ampere on. No GPU draws 0 W, so that
 * is a reading which the driver does not have. */
static int read_power(void *device, unsigned *milliwatts) {
    struct kpi_nvml_field field = {.id = KPI_NVML_POWER_INSTANT};
    bool is_instant = nvml.fields && !nvml.fields(device, 1, &field) && !field.result &&
                      field.type == KPI_NVML_UNSIGNED_INT && field.value.number > 0;
    *milliwatts = field.value.number;
    int error = is_instant ? 0 : nvml.milliwatts(device, milliwatts);
    return error || *milliwatts > 0 ? error : KPI_NVML_NOT_SUPPORTED;
}

/* The first version counts what the driver reserves for itself as used. */
static int read_memory(void *device, unsigned long long *bytes) {
    struct kpi_nvml_memory_v2 parts = {.version = KPI_NVML_MEMORY_V2};
    struct kpi_nvml_memory whole = {0};
    int error = nvml.memory_v2 ? nvml.memory_v2(device, &parts) : nvml.memory(device, &whole);
    *bytes = nvml.memory_v2 ? parts.used : whole.used;
    return error;
}

static struct kpi_reading read_gpu(struct kpi_meter *meter) {
    unsigned long long millijoules = 0, bytes = 0;
    unsigned milliwatts = 0;
    int no_counter =
        nvml.millijoules ? nvml.millijoules(meter->handle, &millijoules) : KPI_NVML_NOT_SUPPORTED;
    int no_power = read_power(meter->handle, &milliwatts);
    int no_memory = read_memory(meter->handle, &bytes);
    if (no_counter && no_power)
        kpi_meter_warn(meter, KPI_WARNED_OF_ENERGY, "energy", nvml.error_text(no_power));
    else if (no_counter &&
             (no_counter != KPI_NVML_NOT_SUPPORTED || meter->previous.microjoules > 0))
        kpi_meter_warn(meter, KPI_WARNED_OF_ENERGY, "energy counter", nvml.error_text(no_counter));
    else if (no_memory)
        kpi_meter_warn(meter, KPI_WARNED_OF_MEMORY, "memory", nvml.error_text(no_memory));
    bool has_count = !no_counter && millijoules <= INT64_MAX / 1000;
    return (struct kpi_reading){has_count ? (int64_t)millijoules * 1000 : -1,
                                no_power ? -1 : milliwatts / 1e3, no_memory ? -1 : (double)bytes};
}

/* From "GPU-" and five groups of hexadecimal digits. */
static void parse_uuid(const char *text, unsigned char *uuid) {
    static const char digits[] = "0123456789abcdef";
    for (size_t count = 0; *text && count / 2 < KPI_UUID_SIZE; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit)
            continue;
        uuid[count / 2] = (unsigned char)(uuid[count / 2] << 4 | (digit - digits));
        count++;
    }
}

static bool is_in_mig_mode(void *device) {
    unsigned current, pending;
    return nvml.mig_mode && !nvml.mig_mode(device, &current, &pending) &&
           current == KPI_NVML_MIG_ENABLED;
}

static bool open_gpu(unsigned index) {
    struct kpi_meter meter = {.info = {KPI_GPU, 0, (int)index, "GPU", ""}, .read = read_gpu};
    int error = nvml.handle(index, &meter.handle);
    if (error || (error = nvml.uuid(meter.handle, meter.info.id, sizeof meter.info.id))) {
        kpi_warn(KPI_SENSOR, KPI_SENSOR_KINDS + index, "GPU %u is not measured: %s", index,
                 nvml.error_text(error));
        return false;
    }
    nvml.name(meter.handle, meter.info.name, sizeof meter.info.name);
    if (is_in_mig_mode(meter.handle)) {
        kpi_warn(KPI_SENSOR, KPI_SENSOR_KINDS + index,
                 "GPU %u (%s) is not measured: it is in MIG mode, and an instance has no meter of "
                 "its own",
                 index, meter.info.name);
        return false;
    }
    parse_uuid(meter.info.id, meter.uuid);
    return kpi_meter_new(&meter);
}

/* Returns the cause of a failure, or NULL. */
static const char *start_nvml(unsigned *count) {
    if (nvml.milliwatts)
        return "NVML was opened before this process was forked";
    const char *failure = kpi_load_functions("libnvidia-ml.so.1", nvml_names, &nvml);
    if (!nvml.milliwatts)
        return failure;
    int error = nvml.start();
    if (error || (error = nvml.count(count)))
        return nvml.error_text(error);
    return *count ? NULL : "no GPU";
}

/* NVML can take seconds to start, and the work of that time must be known to lack its energy. */
static void listen_for_work(void) {
    if (!kpi_load(&has_failed))
        kpi_store(&kpi_ledger_listen, kpi_meters_add_device_work);
}

static void open_gpus(void) {
    unsigned count = 0;
    bool has_any = false;
    const char *cause = start_nvml(&count);
    if (cause)
        kpi_warn(KPI_SENSOR, KPI_GPU, "the gpu sensor is off: %s", cause);
    for (unsigned i = 0; !cause && i < count && i < KPI_MOST_OF_A_KIND; i++)
        has_any |= open_gpu(i);
    if (has_any && kpi_load_functions("libcuda.so.1", cuda_names, &cuda))
        cuda.count = NULL;
    kpi_store(&has_failed, !has_any);
    kpi_store(&kpi_ledger_listen, has_any ? kpi_meters_add_device_work : NULL);
}

static struct kpi_meter *meter_of(int ordinal, int device) {
    unsigned char uuid[KPI_UUID_SIZE];
    struct kpi_meter *meter = kpi_meter_of_cuda_device(ordinal);
    if (meter || cuda.uuid(uuid, device))
        return meter;
    meter = kpi_meter_with_uuid(uuid);
    if (meter)
        kpi_store(&meter->cuda_devices, meter->cuda_devices | UINT64_C(1) << ordinal);
    return meter;
}

/* Learns CUDA's numbers for the GPUs, and which have a context, once the program has started it. */
static void find_gpus_in_use(void) {
    int count = 0, device, active;
    unsigned flags;
    if (!cuda.count || cuda.count(&count))
        return;
    for (int ordinal = 0; ordinal < count && ordinal < 64; ordinal++) {
        struct kpi_meter *meter = cuda.device(&device, ordinal) ? NULL : meter_of(ordinal, device);
        if (meter && !kpi_load(&meter->is_used) && !cuda.primary_state(device, &flags, &active) &&
            active)
            kpi_store(&meter->is_used, true);
    }
}

const struct kpi_driver kpi_nvml_driver = {.prepare = listen_for_work,
                                           .open = open_gpus,
                                           .refresh = find_gpus_in_use,
                                           .ends_at_exit = true};
