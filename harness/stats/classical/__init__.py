"""These intervals and tests are for samples whose size was fixed beforehand."""
