/* Takes one source through the steps. */
#include "run.h"

static bool load_kernels(Run *run) {
  trace_phase(run, "lower");
  if (!module_is_lowered(run->m) &&
      !(program_lower(run) && frame_bind(&run->lowered_frame, run->m, run->function, run->given,
                                         run->device->processors)))
    return false;
  run->frame = &run->lowered_frame;
  trace_phase(run, "compile and load kernels");
  Function *f = &run->callable;
  return (!call_suits(run) ||
          function_create(f, run->m, run->function, run->target, run->device, NULL)) &&
         executable_load(&run->executable, run->frame, run->device, run->target,
                         f->instances.count ? &f->instances.at[0]->kernels : &(Map){0});
}

static bool replay_once(Device *device, const Launch *launches, size_t count) {
  Recording recording = device->ops->record(device, launches, count);
  bool ok = device->ops->replay(device, &recording) && device->ops->run(device, NULL, 0);
  device->ops->discard(device, &recording);
  return ok;
}

static bool execute(Run *run, Memory *memory) {
  Device *device = run->device;
  if (run->callable.instances.count)
    return memory_create(memory, run->frame, (MemoryOptions){.any_alignment = true}) &&
           inputs_fill(run, memory) && call_function(run, memory);
  if (!memory_create(memory, run->frame, (MemoryOptions){device, run->settings.verify, !device}) ||
      !inputs_upload(run, memory))
    return false;
  if (!device) {
    Interpreter *interpreter = interpreter_create(&run->reference, memory);
    bool ok = interpreter_run(interpreter, NULL);
    interpreter_destroy(interpreter);
    return ok || inputs_were_refused(run);
  }
  size_t count = run->executable.launches.count;
  Launch *launches = NEW(run->arena, Launch, count);
  return executable_bind(&run->executable, memory, launches) &&
         (run->recorded ? replay_once(device, launches, count)
                        : executable_run(&run->executable, memory_roots(memory), launches)) &&
         (memory_check_faults(memory) || inputs_were_refused(run)) && outputs_download(run, memory);
}

static bool compare_and_save(Run *run, const Memory *memory) {
  return (!run->settings.expect || expect_outputs(run, memory)) &&
         (!run->settings.output || outputs_save(run, memory));
}

/* Files belong to the seed's ordinary inputs, so they get a run of their own where --verify has
 * drawn others. */
static bool execute_for_files(Run *run) {
  RandomRange redrawn = run->range;
  run->range = (RandomRange){0};
  Memory memory = {0};
  bool ok = execute(run, &memory) && compare_and_save(run, &memory);
  memory_destroy(&memory);
  run->range = redrawn;
  return ok;
}

static bool execute_and_report(Run *run) {
  const Settings *s = &run->settings;
  Verifier verifier = {0};
  Memory memory = {0};
  trace_phase(run, "read inputs, run once and report");
  bool ok = !s->verify || verifier_start(&verifier, run);
  if ((s->expect || s->output) && (run->range.positive || run->range.halvings))
    ok = ok && execute_for_files(run) && execute(run, &memory);
  else
    ok = ok && execute(run, &memory) && compare_and_save(run, &memory);
  if (ok && !s->output && !s->json && !s->self_test)
    outputs_print(run, &memory);
  fflush(stdout);
  if (ok && s->verify)
    verifier_compare(&verifier, run, &memory);
  memory_destroy(&memory);
  verifier_destroy(&verifier);
  trace_phase(run, NULL);
  return ok && (!verifier.wrong || blame_launch(run)) &&
         (!(s->bench || s->trace) || run->mismatch || bench(run));
}

bool run_source(Run *run, Source *source) {
  trace_phase(run, "parse and check");
  if (!(run->m = program_parse(run->arena, run->diag, *source)) || !program_prepare(run))
    return false;
  if (run->settings.compile_only)
    return program_compile_only(run);
  trace_phase(run, "open the device and the inputs");
  if (!devices_choose(run) || !inputs_bind(run))
    return false;
  if (run->settings.tune)
    return tune(run, source);
  return (!run->device || load_kernels(run)) && execute_and_report(run);
}

void run_destroy(Run *run) {
  inputs_close(run);
  reference_destroy(&run->reference);
  reference_destroy(&run->fused);
  devices_close(run);
  if (run->m)
    module_destroy(run->m);
}
