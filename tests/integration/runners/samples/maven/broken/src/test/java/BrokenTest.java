class BrokenTest extends Missing {}
