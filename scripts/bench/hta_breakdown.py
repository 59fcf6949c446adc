"""Loads a folder of ranks in HolisticTraceAnalysis and prints its temporal breakdown."""
import importlib
import sys

if __name__ == "__main__":
    analysis = importlib.import_module("hta.trace_analysis").TraceAnalysis(trace_dir=sys.argv[1])
    print(analysis.get_temporal_breakdown(visualize=False))
