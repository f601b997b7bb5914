-- MCTP (DSP0236) in a Linux cooked capture. It takes the place of Wireshark's own, which older versions lack.
local mctp = Proto("cxl_mctp", "MCTP, as CXL uses it")
-- The component command interface (CXL 3.1 section 7.6.3).
local cci = Proto("cci", "CXL Component Command Interface")

local CONTROL, FM_API, CCI = 0x00, 0x07, 0x08
local OUT_OF_BAND = 0xFFFF
local HEADER = 12
local MOST_TUNNELS = 4

local control_commands = {
  [0x01] = "Set Endpoint ID",
  [0x02] = "Get Endpoint ID",
  [0x03] = "Get Endpoint UUID",
  [0x04] = "Get MCTP Version Support",
  [0x05] = "Get Message Type Support",
  [0x06] = "Get Vendor Defined Message Support",
  [0x0B] = "Prepare for Endpoint Discovery",
  [0x0C] = "Endpoint Discovery",
  [0x0D] = "Discovery Notify",
}

local m = {
  link = ProtoField.uint16("cxl_mctp.link", "Link", base.DEC),
  version = ProtoField.uint8("cxl_mctp.version", "Header Version", base.DEC, nil, 0x0F),
  destination = ProtoField.uint8("cxl_mctp.destination", "Destination EID"),
  source = ProtoField.uint8("cxl_mctp.source", "Source EID"),
  som = ProtoField.bool("cxl_mctp.som", "Start of Message", 8, nil, 0x80),
  eom = ProtoField.bool("cxl_mctp.eom", "End of Message", 8, nil, 0x40),
  sequence = ProtoField.uint8("cxl_mctp.sequence", "Packet Sequence Number", base.DEC, nil, 0x30),
  owner = ProtoField.bool("cxl_mctp.tag_owner", "Tag Owner", 8, nil, 0x08),
  tag = ProtoField.uint8("cxl_mctp.tag", "Message Tag", base.DEC, nil, 0x07),
  type = ProtoField.uint8("cxl_mctp.type", "Message Type", base.HEX,
    { [CONTROL] = "MCTP Control", [FM_API] = "CXL FM API", [CCI] = "CXL CCI" }, 0x7F),
  command = ProtoField.uint8("cxl_mctp.command", "Control Command", base.HEX, control_commands),
  body = ProtoField.bytes("cxl_mctp.body", "Body"),
}
mctp.fields = m

local c = {
  category = ProtoField.uint8("cci.category", "Message Category", base.DEC, { [0] = "Request", "Response" }, 0x0F),
  tag = ProtoField.uint8("cci.tag", "Message Tag"),
  opcode = ProtoField.uint16("cci.opcode", "Command Opcode", base.HEX, opcodes),
  length = ProtoField.uint24("cci.length", "Message Payload Length", base.DEC, nil, 0x1FFFFF),
  background = ProtoField.bool("cci.background", "Background Operation", 8, nil, 0x80),
  code = ProtoField.uint16("cci.return_code", "Return Code", base.HEX, return_codes),
  vendor = ProtoField.uint16("cci.vendor_status", "Vendor Specific Extended Status", base.HEX),
  payload = ProtoField.bytes("cci.payload", "Payload"),
  request = ProtoField.framenum("cci.request_in", "Request in", base.NONE, frametype.REQUEST),
  response = ProtoField.framenum("cci.response_in", "Response in", base.NONE, frametype.RESPONSE),
  vcs = ProtoField.uint8("cci.vcs", "Virtual CXL Switch ID"),
  vppb = ProtoField.uint8("cci.vppb", "vPPB ID"),
  port = ProtoField.uint8("cci.port", "Physical Port ID"),
  ld = ProtoField.uint16("cci.ld", "LD ID"),
  option = ProtoField.uint8("cci.unbind_option", "Unbind Option", base.DEC, nil, 0x0F),
  target = ProtoField.uint8("cci.target", "Port or LD ID"),
  running = ProtoField.bool("cci.running", "Background Operation Running", 8, nil, 0x01),
  percent = ProtoField.uint8("cci.percent", "Percentage Complete", base.DEC, nil, 0xFE),
  background_opcode = ProtoField.uint16("cci.background_opcode", "Background Opcode", base.HEX, opcodes),
  background_code = ProtoField.uint16("cci.background_code", "Background Return Code", base.HEX, return_codes),
}
cci.fields = c

-- By category and opcode: the field, its offset and its size.
local payloads = {
  [0] = {
    [0x5201] = { { c.vcs, 0, 1 }, { c.vppb, 1, 1 }, { c.port, 2, 1 }, { c.ld, 4, 2 } },
    [0x5202] = { { c.vcs, 0, 1 }, { c.vppb, 1, 1 }, { c.option, 2, 1 } },
    [0x5300] = { { c.target, 0, 1 } },
  },
  [1] = {
    [0x0002] = { { c.running, 0, 1 }, { c.percent, 0, 1 }, { c.background_opcode, 2, 2 }, { c.background_code, 4, 2 } },
  },
}
local TUNNEL = 0x5300

local malformed = ProtoExpert.new("cci.malformed", "Malformed message", expert.group.MALFORMED, expert.severity.ERROR)
local refused = ProtoExpert.new("cci.refused", "Command refused", expert.group.RESPONSE_CODE, expert.severity.NOTE)
cci.experts = { malformed, refused }

local address = Field.new("sll.src.other")

-- Messages under way and requests that wait, by link and endpoints. What each frame turned out to be, by number.
local partial, waiting, messages, request_in, response_in

function mctp.init()
  partial, waiting, messages, request_in, response_in = {}, {}, {}, {}, {}
end

-- Returns a line that sums it up.
local function dissect_cci(message, tree, tunnels)
  local item = tree:add(cci, message)
  if message:len() < HEADER then
    item:add_proto_expert_info(malformed, "Shorter than a header")
    return "Malformed CCI message", item
  end
  local category = message:range(0, 1):bitfield(4, 4)
  local opcode = message:range(3, 2):le_uint()
  local code = message:range(8, 2):le_uint()
  item:add(c.category, message:range(0, 1))
  item:add(c.tag, message:range(1, 1))
  item:add_le(c.opcode, message:range(3, 2))
  item:add_le(c.length, message:range(5, 3))
  item:add(c.background, message:range(7, 1))
  item:add_le(c.code, message:range(8, 2))
  item:add_le(c.vendor, message:range(10, 2))

  local summary = opcodes[opcode] or string.format("Opcode %04Xh", opcode)
  if category == 1 then
    summary = summary .. ": " .. (return_codes[code] or string.format("return code %04Xh", code))
    if code > 1 then item:add_proto_expert_info(refused) end
  end
  local length = message:len() - HEADER
  if message:range(5, 3):le_uint() % 0x200000 ~= length then
    item:add_proto_expert_info(malformed, "The payload is not as long as the header says")
  end
  if length == 0 then return summary, item end

  local payload = message:range(HEADER)
  local fields = item:add(c.payload, payload)
  for _, row in ipairs((payloads[category] or {})[opcode] or {}) do
    if row[2] + row[3] <= length then fields:add_le(row[1], payload:range(row[2], row[3])) end
  end
  if opcode == TUNNEL and length > 4 and tunnels < MOST_TUNNELS then
    summary = summary .. " [" .. dissect_cci(payload:range(4), fields, tunnels + 1) .. "]"
  end
  return summary, item
end

-- A message belongs to the frame of its last packet.
local function reassemble(key, packet, number)
  local flags = packet(3, 1)
  if flags:bitfield(0, 1) == 1 then partial[key] = { bytes = ByteArray.new(), sequence = flags:bitfield(2, 2) } end
  local message = partial[key]
  partial[key] = nil
  if not message or message.sequence ~= flags:bitfield(2, 2) then return end
  message.bytes = message.bytes .. packet(4):bytes()
  message.sequence = (message.sequence + 1) % 4
  if flags:bitfield(1, 1) == 1 then messages[number] = message.bytes else partial[key] = message end
end

local function pair(link, packet, number)
  local destination, source, tag = packet(1, 1):uint(), packet(2, 1):uint(), packet(3, 1):bitfield(5, 3)
  if packet(3, 1):bitfield(4, 1) == 1 then
    waiting[table.concat({ link, source, tag }, " ")] = number
    return
  end
  local key = table.concat({ link, destination, tag }, " ")
  if waiting[key] then request_in[number], response_in[waiting[key]] = waiting[key], number end
  waiting[key] = nil
end

local function dissect_message(message, item, tree, number)
  local kind = message(0, 1):bitfield(1, 7)
  item:add(m.type, message(0, 1))
  if kind == CONTROL and message:len() >= 3 then
    item:add(m.command, message(2, 1))
    return control_commands[message(2, 1):uint()] or "MCTP Control"
  end
  if (kind ~= FM_API and kind ~= CCI) or message:len() < 2 then return string.format("Message type %02Xh", kind) end
  local summary, header = dissect_cci(message(1), tree, 0)
  if request_in[number] then header:add(c.request, request_in[number]):set_generated() end
  if response_in[number] then header:add(c.response, response_in[number]):set_generated() end
  return summary, "CCI"
end

function mctp.dissector(packet, pinfo, tree)
  if packet:len() < 5 then return 0 end
  local item = tree:add(mctp, packet())
  local from = address()
  local link = from and from.len == 2 and from.range:uint() or OUT_OF_BAND
  if link ~= OUT_OF_BAND then item:add(m.link, link):set_generated() end
  item:add(m.version, packet(0, 1))
  item:add(m.destination, packet(1, 1))
  item:add(m.source, packet(2, 1))
  for _, field in ipairs({ m.som, m.eom, m.sequence, m.owner, m.tag }) do item:add(field, packet(3, 1)) end
  item:add(m.body, packet(4))

  local number = pinfo.number
  if not pinfo.visited then
    reassemble(table.concat({ link, packet(1, 2):uint(), packet(3, 1):bitfield(4, 4) }, " "), packet, number)
    if messages[number] then pair(link, packet, number) end
  end
  local summary, protocol = "Part of a message", nil
  if messages[number] then
    summary, protocol = dissect_message(messages[number]:tvb("MCTP message"), item, tree, number)
  end
  pinfo.cols.protocol = protocol or "MCTP"
  pinfo.cols.src = "EID " .. packet(2, 1):uint()
  pinfo.cols.dst = "EID " .. packet(1, 1):uint()
  pinfo.cols.info = summary
  return packet:len()
end

DissectorTable.get("sll.ltype"):add(0x00FA, mctp)
