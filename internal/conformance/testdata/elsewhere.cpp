#include <pi.h>

extern "C" pi_result free_elsewhere(pi_context context, pi_usm_ptr ptr) { return piextUSMFree(context, ptr); }

extern "C" pi_result finish_elsewhere(pi_queue queue) { return piQueueFinish(queue); }
