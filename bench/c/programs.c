// Three small real programs. Each round starts from the same state.
#include <string.h>

#include "worker.h"

#define LIST(type, ...) (const type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define POINTERS(...) LIST(address, __VA_ARGS__)
#define WORDS(...) LIST(uint32_t, __VA_ARGS__)

// Sets a kernel's arguments, pointers first, and returns it.
static kernel bind(kernel k, const address *pointers, unsigned pointer_count, const uint32_t *words, unsigned word_count) {
  for (unsigned i = 0; i < pointer_count; i++) set_pointer(k, i, pointers[i]);
  for (unsigned i = 0; i < word_count; i++) set_word(k, pointer_count + i, words[i]);
  return k;
}

enum { MAX_DOT_GROUPS = 1024, CHECK_EVERY = 10 };

typedef struct {
  queue queue;
  kernel dot, total;
  memory sums;
  uint32_t n;
} reducer;

static void dot_product(const reducer *r, address result, address a, address b) {
  uint32_t groups = (r->n + GROUP - 1) / GROUP;
  if (groups > MAX_DOT_GROUPS) groups = MAX_DOT_GROUPS;
  launch(r->queue, bind(r->dot, POINTERS(r->sums.at, a, b), WORDS(r->n)), groups * GROUP, NO_EVENT, hold());
  launch(r->queue, bind(r->total, POINTERS(result, r->sums.at), WORDS(groups)), GROUP, NO_EVENT, hold());
}

// Solves Poisson's equation by conjugate gradient, reading the residual now and then.
void run_cg(const job *j) {
  uint32_t n = j->size * j->size, zero = 0;
  size_t bytes = 4 * (size_t)n;
  queue q = queue_create(IN_ORDER);
  kernel laplace = kernel_create(kernels, "laplace"), advance = kernel_create(kernels, "advance"),
         redirect = kernel_create(kernels, "redirect");
  reducer reduce = {q, kernel_create(kernels, "dot"), kernel_create(kernels, "total"),
                    usm_alloc(DEVICE, 4 * MAX_DOT_GROUPS), n};
  memory b = buffer_create(DEVICE, bytes, 0), x = buffer_create(DEVICE, bytes, 1), r = usm_alloc(DEVICE, bytes),
         p = usm_alloc(DEVICE, bytes), ap = usm_alloc(DEVICE, bytes), scalars = usm_alloc(DEVICE, 12);
  address pap = scalars.at, rr[] = {scalars.at + 4, scalars.at + 8};
  for (uint32_t round = 0; round < j->rounds; round++) {
    start_round();
    fill(q, x.at, &zero, 4, bytes, hold());
    copy(q, false, r.at, b.at, bytes, NO_EVENT, hold());
    copy(q, false, p.at, b.at, bytes, NO_EVENT, hold());
    dot_product(&reduce, rr[0], r.at, r.at);
    for (uint32_t i = 0; i < j->count; i++) {
      address old_rr = rr[i % 2], new_rr = rr[(i + 1) % 2];
      launch(q, bind(laplace, POINTERS(ap.at, p.at), WORDS(j->size, n)), n, NO_EVENT, hold());
      dot_product(&reduce, pap, p.at, ap.at);
      launch(q, bind(advance, POINTERS(x.at, r.at, p.at, ap.at, old_rr, pap), WORDS(n)), n, NO_EVENT, hold());
      dot_product(&reduce, new_rr, r.at, r.at);
      launch(q, bind(redirect, POINTERS(p.at, r.at, new_rr, old_rr), WORDS(n)), n, NO_EVENT, hold());
      if ((i + 1) % CHECK_EVERY == 0) {
        uint32_t residual = 0;
        copy(q, true, (uintptr_t)&residual, new_rr, 4, NO_EVENT, hold());
        absorb_word(residual);
      }
    }
    end_round(q);
    absorb_round(j, round, &x);
  }
  memory buffers[] = {b, x, r, p, ap, scalars, reduce.sums};
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) buffer_free(buffers[i]);
  kernel used[] = {laplace, advance, redirect, reduce.dot, reduce.total};
  for (size_t i = 0; i < sizeof used / sizeof *used; i++) kernel_release(used[i]);
  queue_release(q);
}

// Smooths a grid whose halves are on two queues, and swap their border rows after each step.
void run_stencil(const job *j) {
  uint32_t width = j->size, height = j->size / 2, n = width * height;
  size_t row = 4 * (size_t)width;
  queue q[] = {queue_create(IN_ORDER), queue_create(IN_ORDER)};
  kernel smooth = kernel_create(kernels, "smooth");
  memory cells[2][2]; // by half, then by step
  for (int i = 0; i < 4; i++) cells[i / 2][i % 2] = buffer_create(DEVICE, row * (height + 2), i / 2 * n);
  size_t border[] = {row * height, row}, halo[] = {row * (height + 1), 0};
  for (uint32_t round = 0; round < j->rounds; round++) {
    for (int half = 0; half < 2 && round > 0; half++) buffer_reset(&cells[half][0], half * n);
    event sent[] = {NO_EVENT, NO_EVENT};
    start_round();
    for (uint32_t step = 0; step < j->count; step++) {
      uint32_t now = step % 2, next = 1 - now;
      for (int half = 0; half < 2; half++) {
        bind(smooth, POINTERS(cells[half][next].at, cells[half][now].at), WORDS(width, n));
        launch(q[half], smooth, n, sent[1 - half], hold());
      }
      for (int half = 0; half < 2; half++) {
        event *done = hold();
        copy(q[half], false, cells[1 - half][next].at + halo[1 - half], cells[half][next].at + border[half], row, NO_EVENT, done);
        sent[half] = *done;
      }
    }
    queue_finish(q[0]);
    end_round(q[1]);
    for (int half = 0; half < 2; half++) absorb_round(j, round, &cells[half][j->count % 2]);
  }
  for (int i = 0; i < 4; i++) buffer_free(cells[i / 2][i % 2]);
  kernel_release(smooth);
  for (int half = 0; half < 2; half++) queue_release(q[half]);
}

// Streams chunks through two staging buffers, so that the CPU, the copy and the kernel overlap.
void run_pipeline(const job *j) {
  enum { STRIDE = 64 };
  size_t bytes = 4 * (size_t)j->size;
  queue uploads = queue_create(IN_ORDER), work = queue_create(IN_ORDER);
  kernel fold = kernel_create(kernels, "fold");
  memory source = buffer_create(HEAP, bytes + STRIDE * j->count, 1), total = buffer_create(DEVICE, bytes, 0);
  memory staging[] = {usm_alloc(HOST, bytes), usm_alloc(HOST, bytes)};
  memory chunks[] = {usm_alloc(DEVICE, bytes), usm_alloc(DEVICE, bytes)};
  for (uint32_t round = 0; round < j->rounds; round++) {
    if (round > 0) buffer_reset(&total, 0);
    event uploaded[] = {NO_EVENT, NO_EVENT}, folded[] = {NO_EVENT, NO_EVENT};
    start_round();
    for (uint32_t i = 0; i < j->count; i++) {
      uint32_t slot = i % 2;
      if (uploaded[slot]) event_wait(uploaded[slot]);
      memcpy(memory_view(&staging[slot]), (char *)source.view + STRIDE * i, bytes);
      event *done = hold();
      copy(uploads, false, chunks[slot].at, staging[slot].at, bytes, folded[slot], done);
      uploaded[slot] = *done;
      done = hold();
      launch(work, bind(fold, POINTERS(total.at, chunks[slot].at), WORDS(j->size)), j->size, uploaded[slot], done);
      folded[slot] = *done;
    }
    end_round(work);
    absorb_round(j, round, &total);
  }
  memory buffers[] = {source, total, staging[0], staging[1], chunks[0], chunks[1]};
  for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) buffer_free(buffers[i]);
  kernel_release(fold);
  queue_release(uploads);
  queue_release(work);
}
