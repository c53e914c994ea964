typedef struct {
  float x, y, z;
} vec3;

struct hit {
  bool ok;
  long id;
};

struct hit trace(vec3 ray, short depth);
