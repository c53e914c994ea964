// Microsoft's rules start a new unit
// when a bit-field's type changes size.
struct flags {
  unsigned char kind : 5;
  unsigned length : 14;
  unsigned short port;
};

union value {
  char text[10];
  double number;
  int index;
};

#pragma pack(push, 2)
struct packet {
  char tag;
  int64_t stamp;
  struct flags flags;
  char payload[200];
};
#pragma pack(pop)

union value decode(struct flags flags,
                   struct packet *from);
