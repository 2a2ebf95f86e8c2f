/* FMI 2.0 co-simulation round the generated model. It declares the few FMI types that it needs, so
   it builds without the standard's headers. Value references count the inputs, then the outputs. */

#include <stddef.h>
#include <string.h>

#include "$name.c"
#include "flat.h"

#if defined _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

#ifdef FMI2_FUNCTION_PREFIX
#define JOINED(a, b) a##b
#define PREFIXED(a, b) JOINED(a, b)
#define FMI(name) PREFIXED(FMI2_FUNCTION_PREFIX, fmi2##name)
#else
#define FMI(name) fmi2##name
#endif

typedef enum { OK, WARNING, DISCARD, FAILED } status;
typedef const unsigned int *references;

typedef struct {
    void (*log)(void *, const char *, status, const char *, const char *, ...);
    void *(*allocate)(size_t, size_t);
    void (*release)(void *);
    void (*step_finished)(void *, status);
    void *environment;
} callbacks;

typedef struct {
    flat_state state;
    double values[INPUTS + OUTPUTS];
    double start_time, steps;
} memory;

typedef struct {
    memory now;
    callbacks host;
} instance;

static const double SAMPLE_TIME = $sample_time; /* 0: one step of the model for each of the host's */
static const double STARTS[INPUTS] = $starts;

EXPORTED const char *FMI(GetTypesPlatform)(void) { return "default"; }
EXPORTED const char *FMI(GetVersion)(void) { return "2.0"; }

EXPORTED status FMI(Reset)(instance *self)
{
    memset(&self->now, 0, sizeof self->now);
    memcpy(self->now.values, STARTS, sizeof STARTS);
    flat_reset(&self->now.state);
    return OK;
}

EXPORTED instance *FMI(Instantiate)(const char *name, int type, const char *guid, const char *resources,
                                    const callbacks *host, int visible, int logging)
{
    instance *self = NULL;
    (void)name, (void)resources, (void)visible, (void)logging;
    if (type == 1 && guid && !strcmp(guid, "$guid") && host && host->allocate && host->release)
        self = host->allocate(1, sizeof *self);
    if (self) {
        self->host = *host;
        FMI(Reset)(self);
    }
    return self;
}

EXPORTED void FMI(FreeInstance)(instance *self)
{
    if (self) self->host.release(self);
}

EXPORTED status FMI(SetupExperiment)(instance *self, int has_tolerance, double tolerance, double start,
                                     int has_stop, double stop)
{
    (void)has_tolerance, (void)tolerance, (void)has_stop, (void)stop;
    self->now.start_time = start;
    return OK;
}

/* One step for each sample instant from `time` on and before its end, with the inputs held. */
EXPORTED status FMI(DoStep)(instance *self, double time, double length, int is_final)
{
    memory *now = &self->now;
    const double due = SAMPLE_TIME > 0.0 ? (time + length - now->start_time) / SAMPLE_TIME : now->steps + 1.0;
    (void)is_final;
    for (; now->steps < due - 1e-4; now->steps += 1.0)
        flat_step(&now->state, now->values, now->values + INPUTS);
    return OK;
}

#define ACCESS(Type, type)                                                                     \
    EXPORTED status FMI(Get##Type)(instance *self, references at, size_t count, type *values)  \
    {                                                                                          \
        for (size_t i = 0; i < count; ++i) {                                                   \
            if (at[i] >= INPUTS + OUTPUTS) return FAILED;                                      \
            values[i] = (type)self->now.values[at[i]];                                         \
        }                                                                                      \
        return OK;                                                                             \
    }                                                                                          \
    EXPORTED status FMI(Set##Type)(instance *self, references at, size_t count,                \
                                   const type *values)                                         \
    {                                                                                          \
        for (size_t i = 0; i < count; ++i) {                                                   \
            if (at[i] >= INPUTS + OUTPUTS) return FAILED;                                      \
            self->now.values[at[i]] = values[i];                                               \
        }                                                                                      \
        return OK;                                                                             \
    }
ACCESS(Real, double)
ACCESS(Integer, int)

EXPORTED status FMI(GetFMUstate)(instance *self, memory **kept)
{
    if (!*kept && !(*kept = self->host.allocate(1, sizeof **kept))) return FAILED;
    **kept = self->now;
    return OK;
}

EXPORTED status FMI(SetFMUstate)(instance *self, const memory *kept)
{
    self->now = *kept;
    return OK;
}

EXPORTED status FMI(FreeFMUstate)(instance *self, memory **kept)
{
    if (*kept) self->host.release(*kept);
    *kept = NULL;
    return OK;
}

/* The standard wants all the rest to exist. There are no booleans, strings or derivatives. */
#define NO_VALUES(name)                                                                  \
    EXPORTED status FMI(name)(instance *self, references at, size_t count, void *values) \
    {                                                                                    \
        (void)self, (void)at, (void)values;                                              \
        return count ? FAILED : OK;                                                      \
    }
NO_VALUES(GetBoolean)
NO_VALUES(SetBoolean)
NO_VALUES(GetString)
NO_VALUES(SetString)

#define ALWAYS(name, answer)                  \
    EXPORTED status FMI(name)(instance *self) \
    {                                         \
        (void)self;                           \
        return answer;                        \
    }
ALWAYS(SetDebugLogging, OK)
ALWAYS(EnterInitializationMode, OK)
ALWAYS(ExitInitializationMode, OK)
ALWAYS(Terminate, OK)
ALWAYS(CancelStep, FAILED)
ALWAYS(SerializedFMUstateSize, FAILED)
ALWAYS(SerializeFMUstate, FAILED)
ALWAYS(DeSerializeFMUstate, FAILED)
ALWAYS(GetDirectionalDerivative, FAILED)
ALWAYS(SetRealInputDerivatives, FAILED)
ALWAYS(GetRealOutputDerivatives, FAILED)
ALWAYS(GetStatus, DISCARD)
ALWAYS(GetRealStatus, DISCARD)
ALWAYS(GetIntegerStatus, DISCARD)
ALWAYS(GetBooleanStatus, DISCARD)
ALWAYS(GetStringStatus, DISCARD)
