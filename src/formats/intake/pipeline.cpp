#include "formats/intake/pipeline.h"

namespace flitlab::formats::intake {

std::unique_ptr<Cutter> Pipeline::make_cutter(std::size_t way) {
  switch (plan_.cut) {
    case Plan::Cut::kLines: return cut_at_lines(options_.content, plan_.flit_bytes, outlet_);
    case Plan::Cut::kPackets: return cut_packets(options_, outlet_);
    case Plan::Cut::kFlits: return cut_flits(plan_.flit_bytes, true, outlet_);
    case Plan::Cut::kLanes: break;
  }
  return cut_lanes(plan_.lanes[way], options_.raw_lanes,
                   plan_.flit_bytes == 0 ? nullptr : cut_flits(plan_.flit_bytes, false, outlet_), outlet_);
}

void Pipeline::add(Row& row) {
  std::unique_ptr<Cutter>& cutter = cutters_[way_index(row.way)];
  if (!cutter) cutter = make_cutter(way_index(row.way));
  row.reorder(plan_.order);
  if (!row.bytes.empty()) cutter->add({static_cast<const Origin&>(row), row.bytes, row.unknown});
  if (row.last) cutter->end_packet();
}

void Pipeline::gap() {
  for (const auto& cutter : cutters_) {
    if (cutter) cutter->cut();
  }
}

void Pipeline::replay(const Sample& sample) {
  Row copy;
  for (const auto& event : sample.events) {
    if (const auto* row = std::get_if<Row>(&event)) {
      copy = *row;
      add(copy);
    } else if (const auto* bad = std::get_if<Sample::Rejected>(&event)) {
      reject({bad->line, bad->cause, bad->text});
    } else {
      gap();
    }
  }
}

}  // namespace flitlab::formats::intake
