struct Node {
  Node *next;
  long long value;
};

// Replaces each value with the sum of those up to it.
extern "C" __global__ void accumulate(Node *node) {
  for (long long sum = 0; node; node = node->next) node->value = sum += node->value;
}
